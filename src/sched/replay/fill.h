#pragma once

#include <span>
#include <vector>

#include "sched/replay/policy.h"

// The experiment of the FGD paper: jobs arrive in a random order until they have asked for a share of the
// GPUs. None ends or waits, and one that does not fit is dropped.
namespace gpuplan::replay {

struct Filled {
  // As shares of the capacity.
  struct Level {
    double allocated = 0;
    double fragmented = 0;
  };
  struct Tenant {
    int64_t jobs = 0;
    int64_t dropped = 0;
    double allocated = 0;
  };

  Level end;
  std::vector<Level> curve;  // By the percentage that has arrived, from 0.
  NameMap<Tenant> tenants;
};

// Some job must ask for a GPU, and some node have one.
Filled Fill(const Trace& trace, std::span<const TraceNode> nodes, Policy policy, double share, uint64_t seed);

}  // namespace gpuplan::replay
