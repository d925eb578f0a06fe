#pragma once

#include <optional>
#include <vector>

#include "sched/volcano/session.h"

namespace gpuplan::volcano {

struct Cycle {
  std::vector<size_t> enqueued;
  std::vector<Move> moves;  // They have been made on the hosts.
  std::optional<size_t> evictor;
  EvictionCause cause = EvictionCause::kPreempt;
};

// Runs the configured actions once, and leaves each gang that waits with its reasons.
Cycle RunCycle(Board& board, Placer& placer, const Objects& setup, bool may_evict);

}  // namespace gpuplan::volcano
