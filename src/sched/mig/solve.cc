#include "sched/mig/solve.h"

#include <algorithm>

#include "sched/mig/greedy.h"
#include "sched/mig/seating.h"

namespace gpuplan::mig {
namespace {

// Limits in steps, not in time, so that the same inputs give the same plan.
constexpr size_t kMostTenantsSearched = 64;
constexpr int64_t kMostSteps = 1'000'000;

// As if every tenant took its smallest size, and all GPUs were on one node.
int64_t FewestGpusPossible(const Problem& problem) {
  Counts counts{};
  int64_t cut_for_good = 0;
  for (const Site& site : problem.sites) {
    for (SizeId size = 0; size <= kWhole; ++size) counts[size] += site.fixed[size];
    if (!site.may_drain) cut_for_good += site.gpus - site.offered[kWhole];
  }
  for (const Group& group : problem.groups) {
    for (const TenantId tenant : group.tenants) counts[group.smallest] += problem.tenants[tenant].units;
  }
  return counts[kWhole] + std::max(cut_for_good, problem.geometry.FewestGpus(counts));
}

// Branch and bound over each group's size and each tenant's site.
class ExactSearch {
 public:
  ExactSearch(const Problem& problem, Seats start, int64_t fewest_gpus)
      : problem_(problem),
        seating_(problem),
        fewest_gpus_(fewest_gpus),
        best_(std::move(start)),
        least_(Seating(problem, best_).Total()) {
    std::vector<const Group*> groups;
    groups.reserve(problem.groups.size());
    for (const Group& group : problem.groups) groups.push_back(&group);
    // Large slices are the hardest to place, and whole GPUs cost the same anywhere.
    std::ranges::stable_sort(groups, std::greater(), [](const Group* group) {
      return std::pair(group->smallest != kWhole, group->smallest);
    });
    for (const Group* group : groups) {
      for (const TenantId tenant : group->tenants) turns_.push_back({group, tenant});
    }
  }

  // Whether it got to the end. Leaving the moves out of account gets there sooner.
  bool Run(bool minds_moves) {
    minds_moves_ = minds_moves;
    steps_left_ = kMostSteps;
    Descend(0);
    return steps_left_ > 0;
  }

  [[nodiscard]] const Seats& Best() const { return best_; }

 private:
  struct Turn {
    const Group* group;
    TenantId tenant;
  };

  // Those still to be seated may use the room that is left in the GPUs already taken, and then need more.
  [[nodiscard]] int64_t FewestGpusFrom(size_t turn) const {
    Counts counts{};
    for (SiteId site = 0; site < problem_.sites.size(); ++site) {
      for (SizeId size = 0; size <= kWhole; ++size) counts[size] += seating_.At(site).counts[size];
    }
    int64_t more_whole = 0;
    for (size_t at = turn; at < turns_.size(); ++at) {
      const Group& group = *turns_[at].group;
      const TenantId first = group.tenants.front();
      const SizeId size = seating_.IsSeated(first) ? seating_.AllSeats()[first].size : group.smallest;
      const int64_t units = problem_.tenants[turns_[at].tenant].units;
      counts[size] += units;
      if (size == kWhole && !problem_.geometry.IsUniform()) more_whole += units;
    }
    return std::max({fewest_gpus_, seating_.Total().gpus + more_whole,
                     counts[kWhole] + problem_.geometry.FewestGpus(counts)});
  }

  [[nodiscard]] bool IsHopeless(size_t turn) const {
    const int64_t moves = minds_moves_ ? seating_.Total().moves : least_.moves;
    return Cost{FewestGpusFrom(turn), seating_.ForcedDrains(), moves} >= least_;
  }

  // Of two tenants that could swap, the later never takes an earlier site.
  [[nodiscard]] SiteId FirstSiteFor(size_t turn) const {
    if (turn == 0 || turns_[turn - 1].group != turns_[turn].group) return 0;
    const Tenant& before = problem_.tenants[turns_[turn - 1].tenant];
    return before == problem_.tenants[turns_[turn].tenant] ? seating_.AllSeats()[turns_[turn - 1].tenant].site
                                                           : 0;
  }

  void TrySeat(size_t turn, Seat seat) {
    const TenantId tenant = turns_[turn].tenant;
    if (--steps_left_ <= 0 || !seating_.TryPlace(tenant, seat)) return;
    Descend(turn + 1);
    seating_.Lift(tenant);
  }

  void TrySize(size_t turn, SizeId size) {
    const SiteId home = problem_.tenants[turns_[turn].tenant].home.site;
    const SiteId first = FirstSiteFor(turn);
    if (home >= first) TrySeat(turn, {home, size});
    for (SiteId site = first; site < problem_.sites.size() && steps_left_ > 0; ++site) {
      if (site != home) TrySeat(turn, {site, size});
    }
  }

  void Descend(size_t turn) {
    if (turn == turns_.size()) {
      if (seating_.Total() >= least_) return;
      least_ = seating_.Total();
      best_ = seating_.AllSeats();
      return;
    }
    if (IsHopeless(turn)) return;
    const Group& group = *turns_[turn].group;
    if (turns_[turn].tenant != group.tenants.front()) {
      TrySize(turn, seating_.AllSeats()[group.tenants.front()].size);
      return;
    }
    const SizeId present = problem_.PresentSize(group);
    for (SizeId size = group.smallest; size < std::min(present, problem_.geometry.Sizes().size()); ++size) {
      TrySize(turn, size);
    }
    TrySize(turn, present);
  }

  const Problem& problem_;
  Seating seating_;
  std::vector<Turn> turns_;
  int64_t fewest_gpus_;
  Seats best_;
  Cost least_;
  bool minds_moves_ = false;
  int64_t steps_left_ = 0;
};

}  // namespace

Solution Solve(const Problem& problem) {
  const int64_t fewest_gpus = FewestGpusPossible(problem);
  Solution solution{.seats = GreedySeats(problem)};
  if (problem.tenants.size() <= kMostTenantsSearched) {
    ExactSearch search(problem, std::move(solution.seats), fewest_gpus);
    solution.is_best = search.Run(false);
    if (solution.is_best) search.Run(true);
    solution.seats = search.Best();
  }
  const Cost cost = Seating(problem, solution.seats).Total();
  solution.gap = solution.is_best ? 0 : cost.gpus - fewest_gpus;
  solution.is_best |= solution.gap == 0 && cost.drains == 0;
  return solution;
}

}  // namespace gpuplan::mig
