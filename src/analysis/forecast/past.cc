#include "analysis/forecast/past.h"

#include "base/numbers.h"

namespace gpuplan {
namespace {

using DeviceKey = std::pair<std::string_view, std::optional<int>>;  // UUID and slice.
using SeriesByDevice = std::map<DeviceKey, std::vector<const Series*>>;
using StepMeans = std::vector<Mean>;  // One for each step of the range.

// A change of holder starts a new series, so one device can have several in a step; each counts alike. A
// series of one replica is less than the device's own, and counts only where there is none.
StepMeans MergeSeries(const std::vector<const Series*>& all, const Range& range) {
  StepMeans means(range.Count());
  for (const bool of_replica : {false, true}) {
    for (const Series* series : all) {
      if (series->subject.shared != of_replica) continue;
      for (const Step& step : series->steps) {
        Mean* mean = range.Holds(step.end) ? &means[range.IndexOf(step.end)] : nullptr;
        if (mean != nullptr && (!of_replica || !mean->Value())) mean->Add(std::min(step.mean, 1.0));
      }
    }
  }
  return means;
}

NameMap<std::vector<UtilizationStep>> AsSteps(const NameMap<StepMeans>& pools, const Range& range) {
  NameMap<std::vector<UtilizationStep>> all;
  for (const auto& [pool, means] : pools) {
    std::vector<UtilizationStep> steps;
    for (size_t at = 0; at < means.size(); ++at) {
      if (const std::optional<double> mean = means[at].Value()) steps.push_back({range.EndOf(at), *mean});
    }
    if (steps.size() > 1) all[pool] = std::move(steps);  // One step is the present over again.
  }
  return all;
}

}  // namespace

NameMap<std::vector<UtilizationStep>> PastUtilization(const Cluster& cluster,
                                                      const std::vector<Stretch>& past) {
  if (past.empty()) return {};
  const Range& range = past.front().range;
  std::map<Signal, SeriesByDevice> signals;
  for (const Stretch& stretch : past) {
    for (const Series& series : stretch.series) {
      signals[stretch.signal][{series.subject.uuid, series.subject.slice_id}].push_back(&series);
    }
  }

  NameMap<StepMeans> pools;
  const auto add = [&](const Device& device, const DeviceKey& key) {
    const auto* series = key.second ? nullptr : FindOrNull(signals[Signal::kUtilization], key);
    if (series == nullptr) series = FindOrNull(signals[Signal::kEngineActive], key);
    if (series == nullptr) return;
    const StepMeans means = MergeSeries(*series, range);
    StepMeans& pool = pools.try_emplace(device.pool, means.size()).first->second;
    for (size_t at = 0; at < means.size(); ++at) {
      if (const std::optional<double> mean = means[at].Value()) {
        pool[at].Add(*mean, static_cast<double>(device.replicas.value_or(1)));
      }
    }
  };
  for (const Gpu& gpu : cluster.gpus) {
    if (gpu.uuid.empty()) continue;
    if (!gpu.mig) add(gpu, {gpu.uuid, std::nullopt});
    for (const Slice& slice : gpu.slices) {
      if (slice.id) add(slice, {gpu.uuid, slice.id});
    }
  }
  return AsSteps(pools, range);
}

}  // namespace gpuplan
