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

// The holders of one queue that have not been looked at. Few are ever needed, so they are not listed.
struct HolderCursor {
  const Queue* queue = nullptr;
  Standing standing = Standing::kOwnQueue;
  const QuotaNode* shared = nullptr;  // The lowest node that is above both queues.
  size_t left = 0;

  [[nodiscard]] Entry& Next() const { return *queue->holders[left - 1]; }
  [[nodiscard]] auto Rank() const {
    return std::tuple(Next().state != Entry::State::kEvicted, standing, CheapestFirst(Next()));
  }
};

class ClassicHunt {
 public:
  ClassicHunt(const Claim& claim, Board& board)
      : claim_(claim), queue_(*claim.entry.queue), hunt_(claim, board) {}

  Victims Run() {
    Collect();
    if (cursors_.empty()) return {};
    const bool evicts_to_borrow = queue_.spec.while_borrowing != Policy::kNever;
    const bool is_full = std::ranges::any_of(claim_.lacking, [&](Slot slot) {
      return queue_.node->cells[slot].usage >= queue_.node->cells[slot].nominal;
    });
    if ((!Any(Standing::kOwed) && !Any(Standing::kForeign)) || (!evicts_to_borrow && is_full)) {
      return Attempt(true);
    }
    const bool borrows_first = evicts_to_borrow || Any(Standing::kOwed);
    Victims victims = Attempt(borrows_first);
    return victims.empty() ? Attempt(!borrows_first) : victims;
  }

 private:
  [[nodiscard]] bool Any(Standing standing) const {
    return std::ranges::find(cursors_, standing, &HolderCursor::standing) != cursors_.end();
  }

  // Moves on to one that may be evicted, and says whether there is one.
  bool Advance(HolderCursor& cursor) const {
    for (; cursor.left > 0; --cursor.left) {
      if (hunt_.MayEvict(cursor.Next())) return true;
      if (IsSparedFrom(cursor.Next(), claim_.entry)) break;
    }
    return false;
  }

  void Add(const Queue& queue, Standing standing, const QuotaNode& shared) {
    HolderCursor cursor{&queue, standing, &shared, queue.holders.size()};
    if (Advance(cursor)) cursors_.push_back(cursor);
  }

  // With no one nearer to evict, it would have to borrow, and may not evict other borrowers for that.
  [[nodiscard]] bool IsHopelessAsBorrower() const {
    return cursors_.empty() && queue_.spec.while_borrowing == Policy::kNever && hunt_.Borrows();
  }

  void Collect() {
    Add(queue_, Standing::kOwnQueue, *queue_.node);
    if (queue_.spec.reclaim == Policy::kNever) return;
    Usage rest = claim_.usage;
    bool is_owed = false;
    for (const QuotaNode* side = queue_.node; side->parent != nullptr; side = side->parent) {
      is_owed |= std::ranges::all_of(rest, [&](const Charge& charge) {
        return side->cells[charge.slot].usage + charge.amount <= side->cells[charge.slot].subtree;
      });
      if (side->parent->parent == nullptr && !is_owed && IsHopelessAsBorrower()) return;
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
    if (node.queue != nullptr) Add(*node.queue, is_owed ? Standing::kOwed : Standing::kForeign, shared);
  }

  [[nodiscard]] EvictionCause CauseFor(const HolderCursor& cursor) const {
    if (cursor.standing == Standing::kOwnQueue) return EvictionCause::kInQueue;
    const int64_t priority = cursor.Next().shape->priority;
    const bool is_outranked = cursor.standing == Standing::kForeign &&
                              queue_.spec.while_borrowing != Policy::kNever &&
                              priority < claim_.entry.shape->priority &&
                              priority <= queue_.spec.max_priority_threshold.value_or(priority);
    return is_outranked ? EvictionCause::kReclaimWhileBorrowing : EvictionCause::kReclamation;
  }

  [[nodiscard]] bool StillBorrows(const HolderCursor& cursor) const {
    const QuotaNode* node = cursor.queue->node;
    while (node != cursor.shared && hunt_.IsOver(*node)) node = node->parent;
    return node == cursor.shared;
  }

  Victims Attempt(bool may_borrow) {
    hunt_.PutAllBack();
    std::vector<HolderCursor> heap = cursors_;
    std::ranges::make_heap(heap, std::greater(), &HolderCursor::Rank);
    while (!heap.empty()) {
      std::ranges::pop_heap(heap, std::greater(), &HolderCursor::Rank);
      HolderCursor& first = heap.back();
      const Victim victim{&first.Next(), CauseFor(first)};
      // Of two borrowers, one evicts the other only under borrowWithinCohort.
      const bool yields = !may_borrow || first.standing != Standing::kForeign ||
                          victim.cause == EvictionCause::kReclaimWhileBorrowing;
      const bool borrows = StillBorrows(first);
      if (yields && borrows) {
        hunt_.Take(victim);
        if (hunt_.Fits(may_borrow)) return hunt_.Fewest(may_borrow);
      }
      --first.left;
      // Past the evicted, priorities only rise: if one does not yield, no later one does.
      if (borrows && (yields || victim.entry->state == Entry::State::kEvicted) && Advance(first)) {
        std::ranges::push_heap(heap, std::greater(), &HolderCursor::Rank);
      } else {
        heap.pop_back();
      }
    }
    return {};
  }

  const Claim& claim_;
  const Queue& queue_;
  Hunt hunt_;
  std::vector<HolderCursor> cursors_;
};

}  // namespace

Victims FindClassicVictims(const Claim& claim, Board& board) { return ClassicHunt(claim, board).Run(); }

}  // namespace gpuplan::kueue
