#include "analysis/gpu_history.h"

#include <algorithm>

#include "fleet/observed.h"
#include "model/catalogue.h"

namespace gpuplan {
namespace {

// Up to this size one answer serves every GPU, so that a server asks once however many are looked at.
constexpr size_t kMostGpusReadTogether = 2000;

// Slices add up, each by its weight. Copies, and holders that follow each other, give their highest.
GpuHistory::Line MergedLine(const std::vector<Series>& all, const Gpu& gpu, Signal signal, const Range& range,
                            double Step::* figure) {
  const bool is_activity = signal == Signal::kUtilization || signal == Signal::kEngineActive;
  const bool adds_up = is_activity || signal == Signal::kMemoryUsedMiB;
  const std::string key = GpuKey(gpu);
  std::vector<std::map<std::optional<int>, double>> parts(range.Count());
  for (const auto& [subject, steps] : all) {
    // A GPU whose exporter has stopped has no UUID now.
    const bool is_its =
        gpu.uuid.empty() && gpu.index && subject.index == gpu.index && Has(subject.hosts, gpu.node);
    if ((!is_its && GpuKey(subject) != key) || (subject.slice_id && signal == Signal::kUtilization)) continue;
    const double weight = is_activity && subject.slice_id
                              ? ComputeShare(gpu.model, ProfileName(subject.slice_profile)).value_or(0)
                              : 1;
    for (const Step& step : steps) {
      double& part = parts[range.IndexOf(step.end)][adds_up ? subject.slice_id : std::nullopt];
      part = std::max(part, weight * step.*figure);
    }
  }
  GpuHistory::Line line(range.Count());
  for (size_t i = 0; i < line.size(); ++i) {
    if (parts[i].size() > 1) parts[i].erase(std::nullopt);  // It repeats the slices.
    for (const auto& [slice, value] : parts[i]) line[i] = line[i].value_or(0) + value;
    if (is_activity && line[i] > 1) line[i] = 1;
  }
  return line;
}

}  // namespace

Result<std::map<const Gpu*, GpuHistory>> ReadGpuHistories(const ClusterView& view,
                                                          const std::vector<const Gpu*>& gpus,
                                                          const Range& range) {
  std::map<const Gpu*, GpuHistory> histories;
  Wanted wanted;
  for (const Gpu* gpu : gpus) {
    histories[gpu].range = range;
    if (view.cluster.gpus.size() > kMostGpusReadTogether) wanted.gpus.push_back(gpu->uuid);
  }
  if (gpus.empty()) return histories;
  std::map<Signal, std::vector<Series>> read;
  for (const Signal signal : {Signal::kUtilization, Signal::kEngineActive, Signal::kMemoryUsedMiB,
                              Signal::kPowerWatts, Signal::kTemperatureC}) {
    ASSIGN_OR_RETURN(read[signal], view.history->Read(signal, range, wanted));
  }
  for (auto& entry : histories) {
    const Gpu& gpu = *entry.first;
    const auto line = [&](Signal signal, double Step::* figure) {
      return MergedLine(read[signal], gpu, signal, range, figure);
    };
    const auto activity = [&](double Step::* figure) {
      GpuHistory::Line first = line(gpu.mig ? Signal::kEngineActive : Signal::kUtilization, figure);
      std::ranges::transform(first, line(gpu.mig ? Signal::kUtilization : Signal::kEngineActive, figure),
                             first.begin(), FirstOf<double>);
      return first;
    };
    entry.second = {range,
                    activity(&Step::mean),
                    activity(&Step::max),
                    line(Signal::kMemoryUsedMiB, &Step::mean),
                    line(Signal::kPowerWatts, &Step::mean),
                    line(Signal::kTemperatureC, &Step::mean)};
  }
  return histories;
}

}  // namespace gpuplan
