#include "fleet/readings.h"

#include <algorithm>
#include <array>

#include "base/collections.h"
#include "base/numbers.h"
#include "model/catalogue.h"

namespace gpuplan {
namespace {

// The XIDs after which NVIDIA's catalogue says to reset the GPU or reboot the node.
constexpr std::array kHardwareXids = {46, 48, 62, 64, 79, 95, 110, 119, 120, 136, 140, 143, 171, 172};

std::optional<Fault> FaultIn(const Observation& seen) {
  const std::optional<double> xid = seen.Value(Signal::kLastXid);
  if (xid && Has(kHardwareXids, *xid))
    return Fault{.kind = Fault::Kind::kXid, .code = static_cast<int64_t>(*xid)};
  if (seen.Value(Signal::kRowRemapFailure) > 0) return Fault{.kind = Fault::Kind::kRowRemapFailure};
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
  for (const PodName& pod : seen.pods) device.holders.push_back({.pod = pod});
  if (seen.shared || seen.pods.size() > 1) {
    device.sharing = GpuType::kTimeSliced;
    device.replicas = std::nullopt;
  }
}

// Every slice repeats the figures of the board, and the copies differ a little.
std::optional<double> BoardValue(const ObservedGpu& observed, Signal signal) {
  std::optional<double> highest;
  for (const auto& [id, slice] : observed.slices) highest = std::max(highest, slice.Value(signal));
  return FirstOf(observed.Value(signal), highest);
}

}  // namespace

Gpu GpuFromTelemetry(const ObservedGpu& observed) {
  Gpu gpu;
  gpu.uuid = observed.subject.uuid;
  gpu.index = observed.subject.index;
  gpu.model = ModelName(observed.subject.model);
  gpu.mig = !observed.slices.empty() || observed.Value(Signal::kMigMode) == 1;
  gpu.power_watts = BoardValue(observed, Signal::kPowerWatts);
  gpu.temperature_c = BoardValue(observed, Signal::kTemperatureC);
  FillDevice(gpu, observed, false);
  for (const auto& [id, seen] : observed.slices) {
    Slice& slice = gpu.slices.emplace_back();
    slice.id = id;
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
  gpu.utilization = activity ? std::optional(std::min(*activity, 1.0)) : std::nullopt;
  gpu.utilization_metric = activity ? gpu.slices.front().utilization_metric : "";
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
