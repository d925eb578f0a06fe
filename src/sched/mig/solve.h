#pragma once

#include "sched/mig/problem.h"

namespace gpuplan::mig {

struct Solution {
  Seats seats;
  bool is_best = false;  // No seating takes fewer GPUs, or as many with fewer drains.
  int64_t gap = 0;       // No seating takes more than this many GPUs fewer.
};

// A quick construction, which a bounded search then improves or proves best if the problem is small.
Solution Solve(const Problem& problem);

}  // namespace gpuplan::mig
