#pragma once

#include <map>
#include <optional>
#include <vector>

#include "model/cluster_view.h"

namespace gpuplan {

// One GPU's figures for each step of a range, merged over its holders and slices.
struct GpuHistory {
  using Line = std::vector<std::optional<double>>;

  Range range;
  Line utilization;
  Line peak_utilization;
  Line memory_used_mib;
  Line power_watts;
  Line temperature_c;
};

Result<std::map<const Gpu*, GpuHistory>> ReadGpuHistories(const ClusterView& view,
                                                          const std::vector<const Gpu*>& gpus,
                                                          const Range& range);

}  // namespace gpuplan
