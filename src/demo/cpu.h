#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "demo/cluster.h"
#include "model/cpu_use.h"

namespace gpuplan::demo {

// Of each pod, and of the daemons on each node. It is the same over any window.
std::vector<CpuUse> CpuUses(const SampleCluster& cluster);

// As folded stacks.
std::string CpuProfile(std::string_view workload);

}  // namespace gpuplan::demo
