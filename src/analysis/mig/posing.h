#pragma once

#include <vector>

#include "analysis/mig/candidates.h"
#include "sched/mig/problem.h"

namespace gpuplan::mig {

// One model's nodes and pods as a problem for the solver. Its sites are the stock's nodes, in order.
struct Posed {
  Problem problem;
  std::vector<const Pod*> pods;    // By tenant.
  std::vector<SparedNode> spared;  // Those that may not be drained.
};

Posed Pose(const Stock& stock, const Candidates& candidates, const ClusterView& view, Time clock);

}  // namespace gpuplan::mig
