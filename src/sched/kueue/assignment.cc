#include "sched/kueue/assignment.h"

#include "sched/kueue/flavor_search.h"

namespace gpuplan::kueue {
namespace {

using Mode = Assignment::Mode;

void NoteUnplaced(Obstacle::Kind kind, Board::Unplaced unplaced, Assignment& assignment) {
  const SetHolding& set = assignment.holding.sets[unplaced.set];
  assignment.obstacles.push_back(
      {kind, unplaced.set, set.placed_in.value_or(0), 0, set.count, unplaced.fitting});
}

// Quota says nothing about where the room is.
void CheckSeats(const Entry& entry, Board& board, Assignment& assignment) {
  if (assignment.mode == Mode::kFit) {
    const auto unplaced = board.Place(*entry.shape, assignment.holding, false);
    if (!unplaced) return;
    NoteUnplaced(Obstacle::Kind::kDomainsFull, *unplaced, assignment);
  }
  if (const auto unplaced = board.Place(*entry.shape, assignment.holding, true)) {
    assignment.mode = Mode::kNoFit;
    assignment.obstacles.clear();
    return NoteUnplaced(Obstacle::Kind::kDomainsTooSmall, *unplaced, assignment);
  }
  assignment.mode = Mode::kPreempt;
  for (const SetHolding& set : assignment.holding.sets) {
    if (!set.placed_in) continue;
    for (const SetHolding::Use& use : set.uses) {
      assignment.lacking.push_back(entry.queue->node->tree->SlotOf({use.flavor, use.resource}));
    }
  }
}

// `cut` of the `optional` pods are left out, from each pod set in proportion.
Assignment AssignCut(const Entry& entry, int64_t cut, int64_t optional, const Scan& scan, Board& board) {
  Assignment assignment;
  for (size_t i = 0; i < entry.shape->sets.size() && assignment.mode != Mode::kNoFit; ++i) {
    const PodSet& pods = entry.shape->sets[i].pods;
    const int64_t spare = pods.count - pods.min_count.value_or(pods.count);
    AssignPodSet(entry, pods.count - (cut > 0 ? spare * cut / optional : 0), scan, board, assignment);
  }
  if (assignment.mode != Mode::kNoFit && assignment.NeedsSeats()) CheckSeats(entry, board, assignment);
  if (assignment.mode != Mode::kPreempt) return assignment;

  Holding& holding = assignment.holding;
  const Holding* to_place = assignment.NeedsSeats() ? &holding : nullptr;
  assignment.victims = FindVictims({entry, holding.usage, assignment.lacking, to_place}, board);
  if (to_place == nullptr || assignment.victims.empty()) return assignment;
  for (const Victim& victim : assignment.victims) board.Count(*victim.entry, victim.entry->holding, -1);
  board.Place(*entry.shape, holding, false);
  for (const Victim& victim : assignment.victims) board.Count(*victim.entry, victim.entry->holding, 1);
  return assignment;
}

}  // namespace

bool Assignment::NeedsSeats() const {
  return std::ranges::any_of(holding.sets, [](const SetHolding& set) { return set.placed_in.has_value(); });
}

Assignment Assign(const Entry& entry, const Scan& scan, Board& board) {
  int64_t optional = 0;
  for (const SetShape& set : entry.shape->sets) {
    optional += set.pods.count - set.pods.min_count.value_or(set.pods.count);
  }
  Assignment best = AssignCut(entry, 0, optional, scan, board);
  if (best.CanGoAhead() || optional == 0) return best;
  // With preemption a smaller size can fail where a larger one does not, so the steps must be Kueue's.
  for (int64_t low = 0, high = optional + 1; low < high;) {
    const int64_t cut = (low + high) / 2;
    if (Assignment smaller = AssignCut(entry, cut, optional, scan, board); smaller.CanGoAhead()) {
      best = std::move(smaller);
      high = cut;
    } else {
      low = cut + 1;
    }
  }
  return best;
}

}  // namespace gpuplan::kueue
