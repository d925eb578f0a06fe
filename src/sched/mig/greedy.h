#pragma once

#include "sched/mig/problem.h"

namespace gpuplan::mig {

// The best of several quick constructions. It is possible, and no dearer than everyone staying at home.
Seats GreedySeats(const Problem& problem);

}  // namespace gpuplan::mig
