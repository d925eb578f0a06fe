#include "sched/kueue/flavor_search.h"

#include "fleet/node_match.h"

namespace gpuplan::kueue {
namespace {

// From the worst.
enum class Fit { kNone, kNoVictims, kPreempt, kReclaim, kFree };

struct Score {
  Fit fit = Fit::kNone;
  int level = 0;
};

bool IsBetter(Score a, Score b, Preference preference) {
  const auto rank = [&](Score score) {
    const int fit = static_cast<int>(score.fit);
    const int tier = std::min(fit, static_cast<int>(Fit::kPreempt));
    return preference == Preference::kBorrowing ? std::tuple(tier, fit, -score.level)
                                                : std::tuple(tier, -score.level, fit);
  };
  return a.fit != Fit::kNone && rank(a) > rank(b);
}

bool EndsSearch(Score score, const ClusterQueue& spec) {
  return score.fit > Fit::kNoVictims &&
         (score.fit == Fit::kFree || spec.when_can_preempt == Search::kMayStop) &&
         (score.level == 0 || spec.when_can_borrow == Search::kMayStop);
}

// A flavor answers only for the labels that it sets. Others are left to the scheduler.
bool AgreesWithLabels(const NodeConstraints& constraints, const Labels& labels) {
  const auto selected = [&](const Labels::Entry& entry) {
    return labels.Find(entry.first).value_or(entry.second) == entry.second;
  };
  const auto term_holds = [&](const std::vector<Requirement>& term) {
    return std::ranges::all_of(term, [&](const Requirement& each) {
      const std::optional<std::string_view> value = labels.Find(each.key);
      return !value || Meets(each, value);
    });
  };
  return std::ranges::all_of(constraints.selector.Entries(), selected) &&
         (constraints.affinity.empty() || std::ranges::any_of(constraints.affinity, term_holds));
}

std::optional<Obstacle::Kind> Mismatch(const PodSet& pods, const FlavorState& flavor, const Queue& queue) {
  using Kind = Obstacle::Kind;
  const auto& [mode, level] = pods.topology;
  if (mode != TopologyMode::kNone && !flavor.fabric) return Kind::kNoTopology;
  if (mode == TopologyMode::kNone && flavor.fabric && !queue.only_topologies) return Kind::kOnlyTopology;
  const bool names_level = mode == TopologyMode::kRequired || mode == TopologyMode::kPreferred;
  if (names_level && !flavor.fabric->HasLevel(level)) return Kind::kNoLevel;
  if (!flavor.spec.taints.empty()) {
    std::vector<Toleration> tolerations = pods.spec->nodes.tolerations;
    Append(tolerations, flavor.spec.tolerations);
    if (FirstUntolerated(flavor.spec.taints, tolerations) != nullptr) return Kind::kTaint;
  }
  if (!AgreesWithLabels(pods.spec->nodes, flavor.spec.node_labels)) return Kind::kAffinity;
  return std::nullopt;
}

class FlavorSearch {
 public:
  FlavorSearch(const Entry& entry, int64_t count, const Scan& scan, Board& board, Assignment& assignment)
      : entry_(entry),
        queue_(*entry.queue),
        set_(assignment.holding.sets.size()),
        shape_(entry.shape->sets[set_]),
        scan_(scan),
        board_(board),
        assignment_(assignment),
        holding_{.count = count} {}

  void Run() {
    const size_t stops = assignment_.stops.size();
    if (!std::ranges::all_of(shape_.charged, [&](const Ask& ask) { return Cover(ask); })) {
      assignment_.mode = Assignment::Mode::kNoFit;
      assignment_.stops.resize(stops);
      return;
    }
    for (const Choice& choice : chosen_) {
      AddCharge(assignment_.holding.usage, {choice.slot, choice.use.amount});
      holding_.uses.push_back(choice.use);
      assignment_.level = std::max(assignment_.level, choice.score.level);
      if (choice.score.fit != Fit::kFree) {
        assignment_.mode = std::min(assignment_.mode, Assignment::Mode::kPreempt);
        assignment_.lacking.push_back(choice.slot);
      }
      if (!board_.flavors[choice.use.flavor].fabric) continue;
      if (holding_.placed_in.value_or(choice.use.flavor) != choice.use.flavor) {
        assignment_.mode = Assignment::Mode::kNoFit;
        Note(Obstacle::Kind::kTwoTopologies, choice.use.flavor);
      }
      holding_.placed_in = choice.use.flavor;
    }
    assignment_.holding.sets.push_back(std::move(holding_));
  }

 private:
  struct Choice {
    SetHolding::Use use;
    Slot slot = 0;
    Score score;
  };

  void Note(Obstacle::Kind kind, Id flavor, Id resource = 0, int64_t wanted = 0, int64_t there = 0) {
    assignment_.obstacles.push_back({kind, set_, flavor, resource, wanted, there});
  }

  bool Cover(const Ask& ask) {
    const auto is_chosen = [&](const Choice& choice) { return choice.use.resource == ask.resource; };
    if (std::ranges::any_of(chosen_, is_chosen)) return true;
    if (const std::optional<size_t> group = queue_.GroupOf(ask.resource)) {
      return SearchGroup(*group, ask.resource);
    }
    if (ask.amount == 0 || holding_.count == 0 || board_.config.ignores_undeclared ||
        board_.resources[ask.resource] == "pods") {
      return true;
    }
    Note(Obstacle::Kind::kNotCovered, 0, ask.resource);
    return false;
  }

  [[nodiscard]] bool IsHeldAway(Id flavor, Id resource) const {
    if (scan_.held_to == nullptr || set_ >= scan_.held_to->sets.size()) return false;
    return std::ranges::none_of(scan_.held_to->sets[set_].uses, [&](const SetHolding::Use& use) {
      return use.resource == resource && use.flavor == flavor;
    });
  }

  bool SearchGroup(size_t number, Id resource) {
    const Queue::Group& group = queue_.groups[number];
    const auto stop = std::ranges::find_if(
        scan_.resume, [&](const ScanStop& each) { return each.set == set_ && each.group == number; });
    const size_t noted = assignment_.obstacles.size();
    std::vector<Choice> best;
    Score best_score;
    size_t next = stop != scan_.resume.end() ? stop->next : 0;
    for (bool ended = false; !ended && next < group.offers.size(); ++next) {
      const Queue::Offer& offer = group.offers[next];
      if (IsHeldAway(offer.flavor, resource)) continue;
      if (const auto mismatch = Mismatch(shape_.pods, board_.flavors[offer.flavor], queue_)) {
        Note(*mismatch, offer.flavor);
        continue;
      }
      std::vector<Choice> choices;
      const Score score = ScoreOffer(group, offer, choices);
      ended = EndsSearch(score, queue_.spec);
      if (ended || IsBetter(score, best_score, queue_.spec.preference)) {
        best = std::move(choices);
        best_score = score;
      }
    }
    if (best_score.fit == Fit::kNone) return false;
    if (best_score.fit == Fit::kFree) assignment_.obstacles.resize(noted);
    if (next < group.offers.size()) assignment_.stops.push_back({set_, number, next});
    Append(chosen_, std::move(best));
    return true;
  }

  // A flavor is as good as its worst resource.
  Score ScoreOffer(const Queue::Group& group, const Queue::Offer& offer, std::vector<Choice>& choices) {
    Score worst{Fit::kFree, 0};
    const size_t noted = assignment_.obstacles.size();
    for (const Ask& ask : shape_.charged) {
      const auto covered = std::ranges::find(group.resources, ask.resource);
      if (covered == group.resources.end()) continue;
      Choice choice{{ask.resource, offer.flavor, Times(ask.amount, holding_.count)},
                    offer.slots[static_cast<size_t>(covered - group.resources.begin())]};
      choice.score = ScoreChoice(choice);
      if (IsBetter(worst, choice.score, queue_.spec.preference)) worst = choice.score;
      choices.push_back(choice);
    }
    // That quota is in use is beside the point where there could never be enough.
    const auto own = std::span(assignment_.obstacles).subspan(noted);
    const auto never = std::ranges::find(own, Obstacle::Kind::kAboveCeiling, &Obstacle::kind);
    if (never != own.end()) {
      own.front() = *never;
      assignment_.obstacles.resize(noted + 1);
    }
    return worst;
  }

  Score ScoreChoice(const Choice& choice) {
    const QuotaNode& node = *queue_.node;
    const Charge charge{choice.slot, choice.use.amount + AmountAt(assignment_.holding.usage, choice.slot)};
    if (const int64_t ceiling = node.Ceiling(charge.slot); charge.amount > ceiling) {
      Note(Obstacle::Kind::kAboveCeiling, choice.use.flavor, choice.use.resource, charge.amount, ceiling);
      return {};
    }
    const QuotaNode::Borrowing borrowing = node.BorrowingFor(charge);
    const int64_t available = node.Available(charge.slot);
    if (charge.amount <= available) return {Fit::kFree, borrowing.level};
    Note(Obstacle::Kind::kQuotaInUse, choice.use.flavor, choice.use.resource, charge.amount, available);
    const bool evicts_to_borrow = queue_.spec.while_borrowing != Policy::kNever ||
                                  (board_.config.fair_sharing && queue_.spec.reclaim != Policy::kNever);
    if (charge.amount > node.cells[charge.slot].nominal && !borrowing.may_reclaim && !evicts_to_borrow) {
      return {};
    }
    return ScorePreemption(charge);
  }

  Score ScorePreemption(Charge charge) {
    const Victims victims = FindVictims({entry_, {charge}, {charge.slot}}, board_);
    for (const Victim& victim : victims) victim.entry->queue->node->Remove(victim.entry->holding.usage);
    const int level = queue_.node->BorrowingFor(charge).level;
    for (const Victim& victim : victims) victim.entry->queue->node->Add(victim.entry->holding.usage);
    if (victims.empty()) return {Fit::kNoVictims, level};
    const auto is_own = [&](const Victim& victim) { return victim.entry->queue == &queue_; };
    return {std::ranges::any_of(victims, is_own) ? Fit::kPreempt : Fit::kReclaim, level};
  }

  const Entry& entry_;
  const Queue& queue_;
  size_t set_;
  const SetShape& shape_;
  const Scan& scan_;
  Board& board_;
  Assignment& assignment_;
  SetHolding holding_;
  std::vector<Choice> chosen_;
};

// Whether no flavor of the group that covers it can give the fewest pods that would do this resource.
bool IsDenied(const Ask& ask, const SetShape& set, const Queue::Group& group, const Entry& entry,
              const Board& board) {
  const auto covered = std::ranges::find(group.resources, ask.resource);
  if (covered == group.resources.end()) return false;
  const int64_t amount = Times(ask.amount, set.pods.min_count.value_or(set.pods.count));
  return std::ranges::all_of(group.offers, [&](const Queue::Offer& offer) {
    const Charge charge{offer.slots[static_cast<size_t>(covered - group.resources.begin())], amount};
    return (amount > entry.queue->node->Available(charge.slot) && FindsNoVictims(entry, charge, board)) ||
           (group.offers.size() > 1 && Mismatch(set.pods, board.flavors[offer.flavor], *entry.queue));
  });
}

}  // namespace

// Any other search among several flavors could stop early, and would go on in the next cycle.
bool IsHopeless(const Entry& entry, const Board& board) {
  const std::vector<SetShape>& sets = entry.shape->sets;
  bool is_denied = false;
  for (const Queue::Group& group : entry.queue->groups) {
    for (const SetShape& set : sets) {
      const bool lacks = std::ranges::any_of(
          set.charged, [&](const Ask& ask) { return IsDenied(ask, set, group, entry, board); });
      if (!lacks && group.offers.size() > 1) return false;
      is_denied |= lacks;
    }
  }
  return is_denied;
}

void AssignPodSet(const Entry& entry, int64_t count, const Scan& scan, Board& board, Assignment& assignment) {
  FlavorSearch(entry, count, scan, board, assignment).Run();
}

}  // namespace gpuplan::kueue
