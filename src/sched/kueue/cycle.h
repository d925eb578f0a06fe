#pragma once

#include <span>
#include <vector>

#include "sched/kueue/assignment.h"

namespace gpuplan::kueue {

// What one cycle made of the head of a queue.
struct Verdict {
  enum class Kind {
    kRefused,
    kSkipped,  // An earlier head took its room or its victims.
    kPreempts,
    kAdmitted,
  };

  Entry* entry = nullptr;
  Assignment assignment;
  Kind kind = Kind::kRefused;
};

// One of Kueue's cycles: every head is assessed against the same state, and then they go in turn. It only
// decides, and leaves the board as it was.
std::vector<Verdict> RunCycle(int64_t number, std::span<Entry* const> entries, Board& board);

}  // namespace gpuplan::kueue
