#include "sched/volcano/cycle.h"

namespace gpuplan::volcano {
namespace {

// For those that no action will look at.
void NoteObstacles(const Session& session) {
  const Board& board = session.board;
  for (const auto& entry : board.stirred) {
    Gang& gang = *entry.second;
    gang.reasons.clear();
    if (gang.is_enqueued && gang.Waiting() == 0 && gang.HasItsMembers()) continue;
    if (std::optional<Message> obstacle = board.Obstacle(gang.Spec().queue, board.queues)) {
      gang.reasons = {{Blocker::kConfiguration, *std::move(obstacle)}};
    } else if (gang.is_enqueued && session.holds_gangs && gang.Waiting() > 0 &&
               gang.Existing() < gang.member->MinMember()) {
      gang.reasons = {
          {Blocker::kConfiguration,
           {"why.volcano-few-pods", {{"count", gang.Existing()}, {"wanted", gang.member->MinMember()}}}}};
    } else if (session.WantsNodes(gang) && !board.config.Runs(Action::kBackfill) &&
               std::ranges::all_of(
                   gang.roles, [](const Role& role) { return role.waiting == 0 || role.each.IsZero(); })) {
      gang.reasons = {{Blocker::kConfiguration, {"why.volcano-no-backfill"}}};
    }
  }
}

}  // namespace

Cycle RunCycle(Board& board, Placer& placer, const Objects& setup, bool may_evict) {
  Session session(board, placer, setup);
  NoteObstacles(session);
  Cycle cycle;
  for (const Action action : board.config.actions) {
    if (action == Action::kEnqueue || (action == Action::kAllocate && !board.config.Runs(Action::kEnqueue))) {
      Append(cycle.enqueued, Enqueue(session));
    }
    if (!board.has_nodes) continue;
    if (action == Action::kAllocate) Allocate(session);
    if (action == Action::kBackfill) Backfill(session);
    if (may_evict && (action == Action::kPreempt || action == Action::kReclaim)) {
      cycle.evictor = action == Action::kPreempt ? Preempt(session) : Reclaim(session);
      cycle.cause = action == Action::kPreempt ? EvictionCause::kPreempt : EvictionCause::kReclaim;
    }
    if (cycle.evictor) break;
  }
  cycle.moves = session.Moves();
  return cycle;
}

}  // namespace gpuplan::volcano
