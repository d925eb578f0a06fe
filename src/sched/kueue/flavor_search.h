#pragma once

#include "sched/kueue/assignment.h"

namespace gpuplan::kueue {

// Adds the entry's next pod set to the assignment: one flavor from each resource group that it draws on.
void AssignPodSet(const Entry& entry, int64_t count, const Scan& scan, Board& board, Assignment& assignment);

// A quick test, true only if Assign would find it neither room nor victims, and leave no search to go on
// with.
bool IsHopeless(const Entry& entry, const Board& board);

}  // namespace gpuplan::kueue
