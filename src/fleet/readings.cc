#include "fleet/readings.h"

#include <algorithm>
#include <array>

#include "base/collections.h"
#include "base/numbers.h"
#include "model/catalogue.h"
#include "model/xid.h"

namespace gpuplan {
namespace {

std::optional<Fault> FaultIn(const Observation& seen) {
  for (const int xid : seen.xids) {
    if (ClassOfXid(xid) == XidClass::kHardware) return Fault{.kind = Fault::Kind::kXid, .code = xid};
  }
  if (seen.Value(Signal::kRowRemapFailure) > 0) return Fault{.kind = Fault::Kind::kRowRemapFailure};
  if (seen.Value(Signal::kLost) > 0) return Fault{.kind = Fault::Kind::kLost};
  if (seen.Value(Signal::kHealthy) == 0) return Fault{.kind = Fault::Kind::kUnhealthy};
  return std::nullopt;
}

// The profiling counters can stick at 0 while a GPU works, so they come second. On a slice they come
// first: there the plain figure is absent, or a constant 0.
const Observation::Reading* ActivityIn(const Observation& seen, bool is_slice) {
  const auto* plain = FindOrNull(seen.readings, Signal::kUtilization);
  const auto* profiled = FindOrNull(seen.readings, Signal::kEngineActive);
  if (!is_slice) return plain != nullptr ? plain : profiled;
  return profiled == nullptr && plain != nullptr && plain->value > 0 ? plain : profiled;
}

void FillDevice(Device& device, const Observation& seen, bool is_slice) {
  if (const Observation::Reading* activity = ActivityIn(seen, is_slice)) {
    device.utilization = std::min(activity->value, 1.0);
    device.utilization_metric = activity->metric;
  }
  device.memory_used_mib = seen.Value(Signal::kMemoryUsedMiB);
  device.memory_total_mib = seen.Value(Signal::kMemoryTotalMiB);
  const std::optional<double> free = seen.Value(Signal::kMemoryFreeMiB);
  if (!device.memory_total_mib && device.memory_used_mib && free) {
    const std::optional<double> reserved = seen.Value(Signal::kMemoryReservedMiB);
    device.memory_total_mib = *device.memory_used_mib + *free + reserved.value_or(0);
    device.memory_total_is_short = !reserved;
  }
  device.fault = FaultIn(seen);
  device.has_process = seen.Value(Signal::kComputeProcess).has_value();
  std::set<PodName> pods = seen.pods;
  pods.insert(seen.registered_pods.begin(), seen.registered_pods.end());
  // Only beside a series of the whole device are the pods' figures their own, and not copies of it.
  const Observation::Reading* whole = FindOrNull(seen.readings, Signal::kUtilization);
  for (const PodName& pod : pods) {
    const double* own =
        whole != nullptr && !whole->names_pod ? FindOrNull(seen.replica_utilization, pod) : nullptr;
    device.holders.push_back(
        {.pod = pod, .utilization = own != nullptr ? std::optional(*own) : std::nullopt});
  }
  if (seen.shared || seen.fractional || pods.size() > 1) {
    device.sharing = seen.fractional ? GpuType::kFraction : GpuType::kTimeSliced;
    device.replicas = std::nullopt;
  }
}

// Every slice repeats the figures of the board, and the copies differ a little.
std::optional<double> BoardValue(const ObservedGpu& observed, Signal signal) {
  std::optional<double> highest;
  for (const auto& [id, slice] : observed.slices) highest = std::max(highest, slice.Value(signal));
  return FirstOf(observed.Value(signal), highest);
}

// With MIG on and no instances, dcgm-exporter has the board's figures, but no memory and no plain
// utilization.
bool LooksLikeEmptyMig(const ObservedGpu& observed) {
  const auto has = [&](Signal signal) { return observed.readings.contains(signal); };
  return std::ranges::all_of(std::array{Signal::kEngineActive, Signal::kPowerWatts, Signal::kTemperatureC,
                                        Signal::kEnergyJoules},
                             has) &&
         std::ranges::none_of(std::array{Signal::kUtilization, Signal::kMemoryUsedMiB, Signal::kMemoryFreeMiB,
                                         Signal::kMigMode},
                              has) &&
         observed.Value(Signal::kEngineActive) < 0.01 && SupportsMig(ModelName(observed.subject.model));
}

Symptoms SymptomsOf(const ObservedGpu& observed) {
  std::set<int> xids = observed.xids;
  for (const auto& [id, slice] : observed.slices) xids.insert(slice.xids.begin(), slice.xids.end());
  return {.xids = {xids.begin(), xids.end()},
          .remap_pending = BoardValue(observed, Signal::kRowRemapPending) > 0,
          .clock_events = static_cast<int64_t>(BoardValue(observed, Signal::kClockEvents).value_or(0))};
}

}  // namespace

void ForgetReadings(Gpu& gpu) {
  gpu.symptoms = {.stale = true};
  gpu.power_watts = gpu.temperature_c = gpu.utilization = gpu.memory_used_mib = std::nullopt;
  for (Device* device : gpu.Devices()) {
    device->utilization = device->memory_used_mib = std::nullopt;
    device->utilization_metric.clear();
    device->holders.clear();
  }
}

Gpu GpuFromTelemetry(const ObservedGpu& observed) {
  Gpu gpu;
  gpu.uuid = observed.subject.uuid;
  gpu.index = observed.subject.index;
  gpu.model = ModelName(observed.subject.model);
  gpu.mig = !observed.slices.empty() || observed.Value(Signal::kMigMode) == 1 || LooksLikeEmptyMig(observed);
  gpu.power_watts = BoardValue(observed, Signal::kPowerWatts);
  gpu.power_limit_watts = BoardValue(observed, Signal::kPowerLimitWatts);
  gpu.symptoms = SymptomsOf(observed);
  gpu.topology = observed.topology;
  gpu.temperature_c = BoardValue(observed, Signal::kTemperatureC);
  FillDevice(gpu, observed, false);
  for (const auto& [id, seen] : observed.slices) {
    Slice& slice = gpu.slices.emplace_back();
    if (id >= 0) slice.id = id;
    slice.profile = ProfileName(seen.profile);
    FillDevice(slice, seen, true);
    gpu.fault = FirstOf(gpu.fault, slice.fault);
  }
  return gpu;
}

void SumSlices(Gpu& gpu) {
  if (!gpu.mig) return;
  std::optional<double> activity;
  std::optional<double> memory;
  if (!gpu.slices.empty()) activity = memory = 0;
  for (const Slice& slice : gpu.slices) {
    const std::optional<double> share = ComputeShare(gpu.model, slice.profile);
    activity = activity && share && slice.utilization ? std::optional(*activity + *share * *slice.utilization)
                                                      : std::nullopt;
    memory = memory && slice.memory_used_mib ? std::optional(*memory + *slice.memory_used_mib) : std::nullopt;
  }
  // AMD measures only the board. Under MIG the board's figure can be a constant 0, which says nothing.
  const bool board_counts =
      gpu.utilization > 0 || (!gpu.slices.empty() && PartitionsPerGpu(gpu.model, gpu.slices.front().profile));
  if (activity || !board_counts) {
    gpu.utilization = activity ? std::optional(std::min(*activity, 1.0)) : std::nullopt;
    gpu.utilization_metric = activity ? gpu.slices.front().utilization_metric : "";
  }
  gpu.memory_used_mib = FirstOf(gpu.memory_used_mib, memory);
}

bool HasImpossibleReading(const ObservedGpu& observed) {
  const auto impossible = [](const Observation& seen) {
    return std::max(seen.Value(Signal::kUtilization), seen.Value(Signal::kEngineActive)) > 1 + kTolerance;
  };
  return impossible(observed) ||
         std::ranges::any_of(observed.slices, [&](const auto& entry) { return impossible(entry.second); });
}

}  // namespace gpuplan
