#include "sched/kueue/victims.h"

namespace gpuplan::kueue {

Victims FindVictims(const Claim& claim, Board& board) {
  const ClusterQueue& spec = claim.entry.queue->spec;
  if (!board.preempts || (spec.within_queue == Policy::kNever && spec.reclaim == Policy::kNever)) return {};
  return board.config.fair_sharing ? FindFairVictims(claim, board) : FindClassicVictims(claim, board);
}

bool FindsNoVictims(const Entry& entry, Charge charge, const Board& board) {
  const Queue& queue = *entry.queue;
  const QuotaNode& node = *queue.node;
  if (!queue.holders.empty() && !IsSparedFrom(*queue.holders.back(), entry)) return false;
  if (queue.spec.reclaim == Policy::kNever || node.parent == nullptr) return true;
  // In a cohort with nothing above it, one that would have to borrow has no claim on another borrower.
  return !board.config.fair_sharing && node.parent->parent == nullptr &&
         queue.spec.while_borrowing == Policy::kNever &&
         node.cells[charge.slot].usage + charge.amount > node.cells[charge.slot].nominal;
}

void RankAmongHolders(Entry& entry) {
  const auto rank = [](const Entry* each) {
    return std::tuple(each->state != Entry::State::kEvicted, CheapestFirst(*each));
  };
  std::vector<Entry*>& holders = entry.queue->holders;
  holders.insert(std::ranges::upper_bound(holders, rank(&entry), std::greater(), rank), &entry);
}

Hunt::Hunt(const Claim& claim, Board& board) : claim_(claim), board_(board) {
  if (claim.to_place != nullptr) trial_ = *claim.to_place;
}

bool Hunt::MayEvict(const Entry& holder) const {
  const Entry& preemptor = claim_.entry;
  const ClusterQueue& spec = preemptor.queue->spec;
  const Policy policy = holder.queue == preemptor.queue ? spec.within_queue : spec.reclaim;
  const int64_t lead = preemptor.shape->priority - holder.shape->priority;
  const bool is_newer_equal = lead == 0 && holder.queued_at > preemptor.queued_at;
  const bool is_allowed = policy == Policy::kAny || (policy != Policy::kNever && lead > 0) ||
                          (policy == Policy::kLowerOrNewerEqualPriority && is_newer_equal);
  return is_allowed && !holder.queue->inactive &&
         std::ranges::any_of(holder.holding.usage,
                             [&](const Charge& charge) { return Has(claim_.lacking, charge.slot); });
}

bool IsSparedFrom(const Entry& holder, const Entry& preemptor) {
  const ClusterQueue& spec = preemptor.queue->spec;
  const Policy policy = holder.queue == preemptor.queue ? spec.within_queue : spec.reclaim;
  const int64_t lead = preemptor.shape->priority - holder.shape->priority;
  if (policy == Policy::kNever) return true;
  if (policy == Policy::kAny || holder.state == Entry::State::kEvicted) return false;
  return lead < 0 || (lead == 0 && policy != Policy::kLowerOrNewerEqualPriority);
}

bool Hunt::Borrows() const {
  const QuotaNode& node = *claim_.entry.queue->node;
  return std::ranges::any_of(claim_.usage, [&](const Charge& charge) {
    return node.cells[charge.slot].usage + charge.amount > node.cells[charge.slot].nominal;
  });
}

void Hunt::Take(Victim victim) {
  board_.Count(*victim.entry, victim.entry->holding, -1);
  taken_.push_back(victim);
}

void Hunt::PutAllBack() {
  for (const Victim& victim : taken_) board_.Count(*victim.entry, victim.entry->holding, 1);
  taken_.clear();
}

bool Hunt::Fits(bool may_borrow) {
  return claim_.entry.queue->node->HasRoomFor(claim_.usage) && (may_borrow || !Borrows()) &&
         !(trial_ && board_.Place(*claim_.entry.shape, *trial_, false));
}

Victims Hunt::Fewest(bool may_borrow) {
  // The last one made it fit, so it is needed.
  for (size_t i = taken_.size() - 1; i-- > 0;) {
    const Entry& entry = *taken_[i].entry;
    board_.Count(entry, entry.holding, 1);
    if (Fits(may_borrow)) {
      taken_.erase(taken_.begin() + static_cast<ptrdiff_t>(i));
    } else {
      board_.Count(entry, entry.holding, -1);
    }
  }
  return taken_;
}

}  // namespace gpuplan::kueue
