#pragma once

#include <vector>

#include "analysis/serving/report.h"

namespace gpuplan::serving {

std::vector<Finding> FindWorkloadRisks(const World& world, Trials& trials, const Report& report);

// Arguments that describe a workload, for any message about it.
Arguments WorkloadArguments(const Service& service, const std::string& cluster, const Prospect& prospect);

}  // namespace gpuplan::serving
