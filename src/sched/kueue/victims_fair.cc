// Preemption under fair sharing: victims come from whoever has the highest share.

#include <deque>

#include "sched/kueue/share.h"
#include "sched/kueue/victims.h"

namespace gpuplan::kueue {
namespace {

// Each queue's candidates, in the order in which they go.
using Candidates = std::map<const QuotaNode*, std::deque<Entry*>>;

class FairHunt {
 public:
  FairHunt(const Claim& claim, Board& board)
      : claim_(claim), board_(board), own_(*claim.entry.queue->node), hunt_(claim, board) {}

  Victims Run() {
    for (const QuotaNode* node : own_.tree->nodes) {
      if (node->queue == nullptr || (node != &own_ && !hunt_.IsOver(*node))) continue;
      std::deque<Entry*>& list = candidates_[node];
      std::ranges::copy_if(node->queue->holders, std::back_inserter(list),
                           [&](const Entry* holder) { return hunt_.MayEvict(*holder); });
      std::ranges::sort(list, [&](const Entry* a, const Entry* b) { return GoesBefore(*a, *b); });
    }
    const std::vector<ShareRule>& rules = board_.config.share_rules;
    own_.Add(claim_.usage);  // Shares are compared as they would be once it is in.
    const bool fits = FirstPass(rules.front()) || (rules.size() > 1 && SecondPass());
    own_.Remove(claim_.usage);
    return fits ? hunt_.Fewest(true) : Victims();
  }

 private:
  [[nodiscard]] bool GoesBefore(const Entry& a, const Entry& b) const {
    const auto rank = [&](const Entry& entry) {
      return std::tuple(entry.state != Entry::State::kEvicted, entry.queue->node == &own_,
                        CheapestFirst(entry));
    };
    return rank(a) < rank(b);
  }

  bool FitsWithout(Entry* entry, EvictionCause cause) {
    hunt_.Take({entry, cause});
    own_.Remove(claim_.usage);
    const bool fits = hunt_.Fits(true);
    own_.Add(claim_.usage);
    return fits;
  }

  // The queue to take from next, at or under `node`. Null if there is none.
  const QuotaNode* NextTarget(const QuotaNode& node) {
    if (spent_.contains(&node)) return nullptr;
    if (node.queue != nullptr) return candidates_[&node].empty() ? nullptr : &node;
    while (const QuotaNode* child = GreediestChild(node)) {
      if (const QuotaNode* target = NextTarget(*child)) return target;
    }
    spent_.insert(&node);
    return nullptr;
  }

  const QuotaNode* GreediestChild(const QuotaNode& cohort) {
    const QuotaNode* best = nullptr;
    Share highest;
    for (const QuotaNode* child : cohort.children) {
      const bool is_empty = child->queue != nullptr && candidates_[child].empty();
      if (is_empty || (!Borrows(*child) && !child->IsAtOrAbove(own_))) spent_.insert(child);
      if (spent_.contains(child)) continue;
      const Share share = ShareOf(*child);
      if (best != nullptr && (share < highest || (share == highest && !WinsTie(*child, *best)))) continue;
      best = child;
      highest = share;
    }
    return best;
  }

  bool WinsTie(const QuotaNode& a, const QuotaNode& b) {
    if (a.queue == nullptr || b.queue == nullptr) return a.queue == nullptr;
    return GoesBefore(*candidates_[&a].front(), *candidates_[&b].front());
  }

  // The two children of the lowest cohort above both queues: the preemptor's side, then the target's.
  [[nodiscard]] std::pair<const QuotaNode*, const QuotaNode*> SidesAgainst(const QuotaNode& target) const {
    const QuotaNode* theirs = &target;
    while (!theirs->parent->IsAtOrAbove(own_)) theirs = theirs->parent;
    const QuotaNode* ours = &own_;
    while (ours->parent != theirs->parent) ours = ours->parent;
    return {ours, theirs};
  }

  static bool IsFair(ShareRule rule, const Entry& candidate, const QuotaNode& ours, const QuotaNode& theirs) {
    const Share our_share = ShareOf(ours);
    if (rule == ShareRule::kInitialShare) return our_share < ShareOf(theirs);
    candidate.queue->node->Remove(candidate.holding.usage);
    const Share left = ShareOf(theirs);
    candidate.queue->node->Add(candidate.holding.usage);
    return our_share <= left;
  }

  bool FirstPass(ShareRule rule) {
    const bool is_within_quota = !hunt_.IsOver(own_);
    while (const QuotaNode* target = NextTarget(*own_.tree->nodes.front())) {
      std::deque<Entry*>& list = candidates_[target];
      EvictionCause cause = target == &own_ ? EvictionCause::kInQueue : EvictionCause::kReclamation;
      if (target != &own_ && !is_within_quota) {
        cause = EvictionCause::kFairSharing;
        const auto [ours, theirs] = SidesAgainst(*target);
        for (; !list.empty() && !IsFair(rule, *list.front(), *ours, *theirs); list.pop_front()) {
          spared_[target].push_back(list.front());
        }
      }
      if (list.empty()) continue;
      Entry* entry = list.front();
      list.pop_front();
      if (FitsWithout(entry, cause)) return true;
    }
    return false;
  }

  // Each queue gives at most one of those that the first rule spared.
  bool SecondPass() {
    candidates_ = std::move(spared_);
    spent_.clear();
    while (const QuotaNode* target = NextTarget(*own_.tree->nodes.front())) {
      spent_.insert(target);
      Entry* entry = candidates_[target].front();
      const auto [ours, theirs] = SidesAgainst(*target);
      if (IsFair(ShareRule::kInitialShare, *entry, *ours, *theirs) &&
          FitsWithout(entry, EvictionCause::kFairSharing)) {
        return true;
      }
    }
    return false;
  }

  const Claim& claim_;
  Board& board_;
  QuotaNode& own_;
  Hunt hunt_;
  Candidates candidates_;
  Candidates spared_;
  std::set<const QuotaNode*> spent_;  // Passed over for the rest of this pass.
};

}  // namespace

Victims FindFairVictims(const Claim& claim, Board& board) { return FairHunt(claim, board).Run(); }

}  // namespace gpuplan::kueue
