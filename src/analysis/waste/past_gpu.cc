#include "analysis/waste/past_gpu.h"

#include <algorithm>

#include "analysis/waste/cadence.h"
#include "base/numbers.h"
#include "fleet/states.h"
#include "model/catalogue.h"

namespace gpuplan {

double PastGpu::Tenure::Share() const {
  double share = 0;
  for (const auto& [signal, own] : by_signal) share = std::max(share, own);
  return share;
}

void PastGpu::Add(Signal signal, const Series& series, const PodName* holder) {
  const Subject& subject = series.subject;
  if (model_.empty()) model_ = ModelName(subject.model);
  index_ = FirstOf(index_, subject.index);
  if (Has(kFaultSignals, signal)) return faults_.push_back(&series);
  // On a slice the plain figure can be a constant 0, which says nothing.
  const auto is_zero = [](const Step& step) { return step.max == 0; };
  if (subject.slice_id && signal == Signal::kUtilization && std::ranges::all_of(series.steps, is_zero)) {
    return;
  }
  PastDevice& device = devices_[subject.slice_id];
  if (signal == Signal::kMemoryUsedMiB) return device.memory.push_back(&series);
  device.profile = ProfileName(subject.slice_profile);
  device.activity.push_back({signal, &series, holder});
}

std::vector<PastGpu::Tenure> PastGpu::TenuresAt(const PastDevice& device, Time end, const Context* context) {
  std::vector<Tenure> tenures;
  for (const Reading& reading : device.activity) {
    const Step* step = StepAt(reading.series->steps, end);
    if (step == nullptr) continue;
    const bool is_gone = reading.holder != nullptr && context != nullptr && context->is_gone(*reading.holder);
    const PodName* holder = is_gone ? nullptr : reading.holder;
    auto same = std::ranges::find_if(tenures, [&](const Tenure& each) {
      return holder == nullptr || each.holder == nullptr ? each.holder == holder : *each.holder == *holder;
    });
    if (same == tenures.end()) same = tenures.insert(same, {holder});
    same->by_signal[reading.signal] += static_cast<double>(step->samples) / reading.usual;
    same->peak = std::max(same->peak, step->max);
  }
  return tenures;
}

void PastGpu::Measure(const Range& range, const std::map<Signal, double>& usual) {
  std::erase_if(devices_, [](const auto& entry) { return entry.second.activity.empty(); });
  for (auto& [id, device] : devices_) {
    std::map<Signal, Cadence> cadences;
    for (const Reading& reading : device.activity) {
      cadences[reading.signal].Observe(reading.series->steps, range.step);
    }
    double fewest = std::numeric_limits<double>::max();
    for (Reading& reading : device.activity) {
      reading.usual = cadences[reading.signal].Usual().value_or(usual.at(reading.signal));
      fewest = std::min(fewest, reading.usual);
    }
    std::vector<double> shares(range.Count());
    for (size_t i = 0; i < shares.size(); ++i) {
      for (const Tenure& tenure : TenuresAt(device, range.EndOf(i), nullptr)) shares[i] += tenure.Share();
    }
    device.covered = Presence(std::move(shares), 1 / fewest);
  }
}

double PastGpu::Covered(size_t step) const {
  double covered = 0;
  for (const auto& [id, device] : devices_) covered = std::max(covered, device.covered[step]);
  return covered;
}

bool PastGpu::IsFaulty(Time end) const {
  return std::ranges::any_of(faults_,
                             [&](const Series* series) { return StepAt(series->steps, end) != nullptr; });
}

std::vector<std::string> PastGpu::SliceProfiles() const {
  std::vector<std::string> profiles;
  for (const auto& [id, device] : devices_) {
    if (id) profiles.push_back(device.profile);
  }
  return profiles;
}

// Holders that follow each other divide the step by their samples. So do sharers, whose series run side by
// side, and beside whom a series without a holder is the whole device's.
void PastGpu::AddDeviceSlots(const PastDevice& device, Time end, double gpus, const Context& context,
                             std::vector<Slot>& slots) const {
  const std::vector<Tenure> tenures = TenuresAt(device, end, &context);
  double named = 0;
  double all = 0;
  for (const Tenure& tenure : tenures) {
    all += tenure.Share();
    named += tenure.holder != nullptr ? tenure.Share() : 0;
  }
  const double held = std::min(1.0, named / std::min(all, 1.0));
  std::optional<double> memory;
  for (const Series* series : device.memory) {
    const Step* step = context.has_memory ? StepAt(series->steps, end) : nullptr;
    if (step != nullptr && (held == 0 || series->subject.pod.name.empty())) {
      memory = std::max(memory.value_or(0), step->max);
    }
  }
  for (const Tenure& tenure : tenures) {
    Slot slot{.gpus = gpus * (tenure.holder != nullptr ? held * tenure.Share() / named : 1 - held),
              .activity = tenure.peak >= context.idle_below - kTolerance ? Activity::kBusy : Activity::kQuiet,
              .model = model_.empty() ? context.node_model : model_,
              .stock = context.stock_of(device.profile),
              .pod = tenure.holder,
              .looks_unheld = memory ? *memory < kUnusedBelowMiB : context.exporter_names_pods};
    if (IsFaulty(end)) slot.activity = Activity::kFaulty;
    slots.push_back(slot);
  }
}

void PastGpu::AddSlots(const Range& range, size_t step, double existence, const Context& context,
                       std::vector<Slot>& slots) const {
  const Time end = range.EndOf(step);
  const std::string_view model = model_.empty() ? context.node_model : model_;
  const auto gpus_of = [&](const PastDevice& device) {
    return device.covered[step] *
           (device.profile.empty() ? 1 : ComputeShare(model, device.profile).value_or(0));
  };
  double in_slices = 0;
  for (const auto& [id, device] : devices_) in_slices += id ? gpus_of(device) : 0;
  // Two layouts in one step can add up to more than the GPU. Beside slices, the GPU's own series repeats
  // them.
  const double covered = Covered(step);
  const double scale = in_slices > covered ? covered / in_slices : 1;
  for (const auto& [id, device] : devices_) {
    if (gpus_of(device) > 0 && (id || in_slices == 0)) {
      AddDeviceSlots(device, end, gpus_of(device) * scale, context, slots);
    }
  }
  const Activity unseen = IsFaulty(end) ? Activity::kFaulty : Activity::kUnmeasured;
  const PastDevice* whole = FindOrNull(devices_, std::nullopt);
  const double seen = in_slices > 0 || whole == nullptr ? in_slices * scale : gpus_of(*whole);
  if (covered > seen) {
    slots.push_back(
        {.gpus = covered - seen, .activity = unseen, .model = model, .looks_unheld = in_slices > 0});
  }
  if (existence > covered) slots.push_back({.gpus = existence - covered, .activity = unseen, .model = model});
}

}  // namespace gpuplan
