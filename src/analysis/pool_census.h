#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/fleet.h"

namespace gpuplan {

// Devices, by state.
struct StateCounts {
  std::array<int64_t, NamesOf(State{}).size()> counts{};

  int64_t& operator[](State state) { return counts.at(static_cast<size_t>(state)); }
  int64_t operator[](State state) const { return counts.at(static_cast<size_t>(state)); }
};

// What one pool holds, in its own unit: GPUs, slices or replicas.
struct PoolCensus {
  std::string cluster;
  Pool pool;
  int64_t devices = 0;             // GPUs or slices, however many replicas each has.
  int64_t unmeasured_devices = 0;  // With no reading, and no fault to explain that.
  StateCounts states;
  int64_t nodes = 0;
  double gpus = 0;  // Physical GPUs behind it; a slice counts as its share of one.

  std::optional<int64_t> units = 0;      // Empty if some device is shared in an unknown way.
  std::optional<double> held_units = 0;  // Empty if it is unknown whether some device is held.

  int64_t unusable_units = 0;                   // Not held, and faulty or on an unavailable node.
  std::optional<double> memory_reserved_ratio;  // Empty under time-slicing, which guarantees nothing.

  std::optional<double> utilization;           // The mean over the units that have a reading.
  std::optional<double> memory_used_ratio;     // Likewise.
  std::optional<double> memory_total_mib = 0;  // Empty unless every device's is known.
};

// The pools that have a device on one of these GPUs of the cluster.
std::vector<PoolCensus> CountPools(const Cluster& cluster, const std::vector<const Gpu*>& gpus);

}  // namespace gpuplan
