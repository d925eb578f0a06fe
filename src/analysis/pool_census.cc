#include "analysis/pool_census.h"

#include "base/collections.h"
#include "base/numbers.h"
#include "model/catalogue.h"

namespace gpuplan {
namespace {

template <typename T>
void AddIfKnown(std::optional<T>& sum, const std::optional<T>& more) {
  sum = sum && more ? std::optional(*sum + *more) : std::nullopt;
}

struct Tally {
  PoolCensus census;
  const Gpu* last = nullptr;  // GPUs come in order of node.
  double share_of_gpu = 1;
  Mean utilization;
  Mean memory_used;
  Mean memory_reserved;

  void Add(const Gpu& gpu, const Device& device) {
    if (last == nullptr) share_of_gpu = ComputeShare(gpu.model, census.pool.profile).value_or(1);
    if (last == nullptr || last->node != gpu.node) ++census.nodes;
    last = &gpu;
    ++census.devices;
    ++census.states[device.state];
    census.gpus += share_of_gpu;
    AddIfKnown(census.units, device.replicas);
    AddIfKnown(census.held_units,
               device.held == Held::kUnknown
                   ? std::nullopt
                   : std::optional(std::max(device.Allocation(), device.has_process ? 1.0 : 0.0)));
    AddIfKnown(census.memory_total_mib, device.memory_total_mib);

    const int64_t replicas = device.replicas.value_or(1);
    const auto weight = static_cast<double>(replicas);
    if (device.fault || gpu.node_unavailable) {
      census.unusable_units += std::max<int64_t>(0, replicas - device.HeldUnits());
    }

    // A platform's figures for the node hold for all its devices, as does the board's for AMD's partitions.
    const GpuTotals totals = gpu.node_totals.value_or(GpuTotals());
    const std::optional<double> busy =
        FirstOf(totals.utilization, FirstOf(device.utilization, gpu.utilization));
    if (busy) utilization.Add(*busy, weight);
    if (!busy && !device.fault) ++census.unmeasured_devices;
    const std::optional<double> reserved = FirstOf(totals.memory_allocated_ratio, device.ReservedMemory());
    if (reserved) memory_reserved.Add(*reserved, weight);
    const double memory = device.memory_total_mib.value_or(0);
    if (totals.memory_used_ratio) {
      memory_used.Add(*totals.memory_used_ratio, std::max(memory, 1.0));
    } else if (device.memory_used_mib && memory > 0) {
      memory_used.Add(*device.memory_used_mib / memory, memory);
    }
  }
};

}  // namespace

std::vector<PoolCensus> CountPools(const Cluster& cluster, const std::vector<const Gpu*>& gpus) {
  NameMap<Tally> tallies;
  for (const Pool& pool : cluster.pools) tallies[pool.name].census = {.cluster = cluster.name, .pool = pool};
  for (const Gpu* gpu : gpus) {
    if (!gpu->mig) tallies[gpu->pool].Add(*gpu, *gpu);
    for (const Slice& slice : gpu->slices) tallies[slice.pool].Add(*gpu, slice);
  }
  std::vector<PoolCensus> pools;
  for (auto& [name, tally] : tallies) {
    if (tally.census.devices == 0) continue;

    tally.census.utilization = tally.utilization.Value();
    if (tally.census.held_units) tally.census.memory_reserved_ratio = tally.memory_reserved.Value();
    tally.census.memory_used_ratio = tally.memory_used.Value();
    pools.push_back(std::move(tally.census));
  }
  return pools;
}

}  // namespace gpuplan
