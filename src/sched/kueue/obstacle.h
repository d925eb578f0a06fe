#pragma once

#include <cstdint>
#include <vector>

#include "sched/kueue/board.h"

namespace gpuplan::kueue {

// Why a flavor would not do for a pod set. It is noted at every attempt, so it holds no text.
struct Obstacle {
  // From the nearest to being overcome.
  enum class Kind {
    kDomainsFull,
    kQuotaInUse,
    kDomainsTooSmall,
    kAboveCeiling,
    kNotCovered,
    kTwoTopologies,
    kTaint,
    kAffinity,
    kNoTopology,
    kNoLevel,
    kOnlyTopology,
  };

  Kind kind = Kind::kQuotaInUse;
  size_t set = 0;
  Id flavor = 0;
  Id resource = 0;
  int64_t wanted = 0;
  int64_t there = 0;
};

Reasons Explain(std::vector<Obstacle> obstacles, const Entry& entry, const Board& board);

}  // namespace gpuplan::kueue
