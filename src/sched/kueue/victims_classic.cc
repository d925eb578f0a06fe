// Preemption without fair sharing.

#include "sched/kueue/victims.h"

namespace gpuplan::kueue {
namespace {

// In the order in which they are tried.
enum class Standing {
  kOwed,     // The preemptor's side of the tree is within its quota, and the holder's is not.
  kForeign,  // Both sides borrow.
  kOwnQueue,
};

struct Candidate {
  Victim victim;
  Standing standing = Standing::kOwnQueue;
  const QuotaNode* shared = nullptr;  // The lowest node that is above both.

  // Of two borrowers, one evicts the other only under borrowWithinCohort.
  [[nodiscard]] bool YieldsToBorrower() const {
    return standing != Standing::kForeign || victim.cause == EvictionCause::kReclaimWhileBorrowing;
  }
};

class ClassicHunt {
 public:
  ClassicHunt(const Claim& claim, Board& board)
      : claim_(claim), queue_(*claim.entry.queue), hunt_(claim, board) {}

  Victims Run() {
    Collect();
    if (candidates_.empty()) return {};
    std::ranges::sort(candidates_, {}, [](const Candidate& each) {
      const Entry& entry = *each.victim.entry;
      return std::tuple(entry.state != Entry::State::kEvicted, each.standing, CheapestFirst(entry));
    });
    const auto any = [&](Standing standing) {
      return std::ranges::count(candidates_, standing, &Candidate::standing) > 0;
    };
    const bool evicts_to_borrow = queue_.spec.while_borrowing != Policy::kNever;
    const bool is_full = std::ranges::any_of(claim_.lacking, [&](Slot slot) {
      return queue_.node->cells[slot].usage >= queue_.node->cells[slot].nominal;
    });
    if ((!any(Standing::kOwed) && !any(Standing::kForeign)) || (!evicts_to_borrow && is_full)) {
      return Attempt(true);
    }
    const bool borrows_first = evicts_to_borrow || any(Standing::kOwed);
    Victims victims = Attempt(borrows_first);
    return victims.empty() ? Attempt(!borrows_first) : victims;
  }

 private:
  void Collect() {
    for (Entry* holder : queue_.holders) {
      if (hunt_.MayEvict(*holder)) candidates_.push_back({{holder}, Standing::kOwnQueue, queue_.node});
    }
    if (queue_.spec.reclaim == Policy::kNever) return;
    Usage rest = claim_.usage;
    bool is_owed = false;
    for (const QuotaNode* side = queue_.node; side->parent != nullptr; side = side->parent) {
      is_owed |= std::ranges::all_of(rest, [&](const Charge& charge) {
        return side->cells[charge.slot].usage + charge.amount <= side->cells[charge.slot].subtree;
      });
      for (Charge& charge : rest) {
        charge.amount = std::max<int64_t>(0, charge.amount - side->cells[charge.slot].KeptFree());
      }
      for (const QuotaNode* other : side->parent->children) {
        if (other != side) CollectUnder(*other, *side->parent, is_owed);
      }
    }
  }

  void CollectUnder(const QuotaNode& node, const QuotaNode& shared, bool is_owed) {
    if (!hunt_.IsOver(node)) return;
    for (const QuotaNode* child : node.children) CollectUnder(*child, shared, is_owed);
    if (node.queue == nullptr) return;
    for (Entry* holder : node.queue->holders) {
      if (!hunt_.MayEvict(*holder)) continue;
      const int64_t priority = holder->shape->priority;
      const bool is_outranked = !is_owed && queue_.spec.while_borrowing != Policy::kNever &&
                                priority < claim_.entry.shape->priority &&
                                priority <= queue_.spec.max_priority_threshold.value_or(priority);
      candidates_.push_back(
          {{holder, is_outranked ? EvictionCause::kReclaimWhileBorrowing : EvictionCause::kReclamation},
           is_owed ? Standing::kOwed : Standing::kForeign,
           &shared});
    }
  }

  [[nodiscard]] bool StillBorrows(const Candidate& candidate) const {
    const QuotaNode* node = candidate.victim.entry->queue->node;
    while (node != candidate.shared && hunt_.IsOver(*node)) node = node->parent;
    return node == candidate.shared;
  }

  Victims Attempt(bool may_borrow) {
    hunt_.PutAllBack();
    for (const Candidate& candidate : candidates_) {
      if ((may_borrow && !candidate.YieldsToBorrower()) || !StillBorrows(candidate)) continue;
      hunt_.Take(candidate.victim);
      if (hunt_.Fits(may_borrow)) return hunt_.Fewest(may_borrow);
    }
    return {};
  }

  const Claim& claim_;
  const Queue& queue_;
  Hunt hunt_;
  std::vector<Candidate> candidates_;
};

}  // namespace

Victims FindClassicVictims(const Claim& claim, Board& board) { return ClassicHunt(claim, board).Run(); }

}  // namespace gpuplan::kueue
