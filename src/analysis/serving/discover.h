#pragma once

#include <vector>

#include "analysis/serving/service.h"

namespace gpuplan::serving {

// The workloads that hold or wait for the site's GPUs, with their replicas and autoscalers. Roles come later.
std::vector<Service> DiscoverServices(const Site& site, std::optional<Time> clock);

}  // namespace gpuplan::serving
