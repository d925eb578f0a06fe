#include "analysis/forecast/past.h"

#include "base/numbers.h"

namespace gpuplan {
namespace {

using DeviceKey = std::pair<std::string_view, std::optional<int>>;  // UUID and slice.
using StepMeans = std::map<Time, Mean>;

// A change of holder starts a new series, so one device can have several in a step; each counts alike. A
// series of one replica is less than the device's own, and counts only where there is none.
std::map<DeviceKey, StepMeans> MergeByDevice(const std::vector<Series>& all) {
  std::map<DeviceKey, StepMeans> devices;
  for (const bool of_replica : {false, true}) {
    for (const Series& series : all) {
      if (series.subject.shared != of_replica) continue;
      StepMeans& means = devices[{series.subject.uuid, series.subject.slice_id}];
      for (const Step& step : series.steps) {
        if (!of_replica || !means.contains(step.end)) means[step.end].Add(std::min(step.mean, 1.0));
      }
    }
  }
  return devices;
}

NameMap<std::vector<UtilizationStep>> AsSteps(const NameMap<StepMeans>& pools) {
  NameMap<std::vector<UtilizationStep>> steps;
  for (const auto& [pool, means] : pools) {
    if (means.size() < 2) continue;  // One step is the present over again.
    for (const auto& [end, mean] : means) steps[pool].push_back({end, mean.Value().value_or(0)});
  }
  return steps;
}

}  // namespace

NameMap<std::vector<UtilizationStep>> PastUtilization(const Cluster& cluster,
                                                      const std::vector<Stretch>& past) {
  std::map<Signal, std::map<DeviceKey, StepMeans>> signals;
  for (const Stretch& stretch : past) {
    if (stretch.signal <= Signal::kEngineActive) signals[stretch.signal] = MergeByDevice(stretch.series);
  }

  NameMap<StepMeans> pools;
  const auto add = [&](const Device& device, const DeviceKey& key) {
    const StepMeans* means = key.second ? nullptr : FindOrNull(signals[Signal::kUtilization], key);
    if (means == nullptr) means = FindOrNull(signals[Signal::kEngineActive], key);
    if (means == nullptr) return;
    for (const auto& [end, mean] : *means) {
      pools[device.pool][end].Add(mean.Value().value_or(0), static_cast<double>(device.replicas.value_or(1)));
    }
  };
  for (const Gpu& gpu : cluster.gpus) {
    if (gpu.uuid.empty()) continue;
    if (!gpu.mig) add(gpu, {gpu.uuid, std::nullopt});
    for (const Slice& slice : gpu.slices) {
      if (slice.id) add(slice, {gpu.uuid, slice.id});
    }
  }

  return AsSteps(pools);
}

}  // namespace gpuplan
