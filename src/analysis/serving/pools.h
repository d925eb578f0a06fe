#pragma once

#include "analysis/serving/report.h"

namespace gpuplan::serving {

// Replaces the linear projection of each pool whose workloads are known, says where the two differ, and ranks
// the pools by where they break.
void JudgePools(const World& world, Trials& trials, Report& report);

}  // namespace gpuplan::serving
