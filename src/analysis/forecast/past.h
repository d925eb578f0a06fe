#pragma once

#include <map>
#include <vector>

#include "analysis/forecast/forecast.h"

namespace gpuplan {

// For each pool, the mean utilization per step of the devices that are in it now. The stretches share one
// range.
NameMap<std::vector<UtilizationStep>> PastUtilization(const Cluster& cluster,
                                                      const std::vector<Stretch>& past);

}  // namespace gpuplan
