#include "analysis/onsets.h"

#include <ranges>

#include "base/collections.h"
#include "model/xid.h"

namespace gpuplan {

Onsets::Onsets(const std::vector<Stretch>& past) {
  for (const Stretch& stretch : past) {
    Track& track = tracks_[stretch.signal];
    track.range = stretch.range;
    for (const Series& series : stretch.series) {
      if (series.subject.uuid.empty()) continue;
      for (const Step& step : series.steps) {
        Step& merged = track.gpus[series.subject.uuid][step.end];
        merged = {step.end, std::max(merged.mean, step.mean), std::max(merged.max, step.max)};
      }
    }
  }
}

bool Onsets::Knows(Signal signal, const Gpu& gpu) const {
  const Track* track = FindOrNull(tracks_, signal);
  const auto* steps = track != nullptr ? FindOrNull(track->gpus, gpu.uuid) : nullptr;
  return steps != nullptr && steps->size() > 1;
}

std::optional<int> Onsets::HardwareXidSinceClear(const Gpu& gpu) const {
  if (!Knows(Signal::kLastXid, gpu)) return std::nullopt;
  for (const auto& [end, step] : std::views::reverse(tracks_.at(Signal::kLastXid).gpus.at(gpu.uuid))) {
    const auto xid = static_cast<int>(std::min(step.max, 1000.0));
    if (xid == 0) break;
    if (ClassOfXid(xid) == XidClass::kHardware) return xid;
  }
  return std::nullopt;
}

Duration Onsets::StepLength(Signal signal) const { return tracks_.at(signal).range.step; }

std::optional<Onset> Onsets::RunOf(Signal signal, const Gpu& gpu,
                                   const std::function<bool(const Step&)>& holds) const {
  if (!Knows(signal, gpu)) return std::nullopt;
  const Track& track = tracks_.at(signal);
  const std::map<Time, Step>& steps = track.gpus.at(gpu.uuid);
  std::optional<Onset> onset;
  for (Time end = track.range.end; end > track.range.start; end -= track.range.step) {
    const Step* step = FindOrNull(steps, end);
    if (step == nullptr || !holds(*step)) break;
    onset = {end, end - track.range.step <= track.range.start};
  }
  return onset;
}

}  // namespace gpuplan
