#include "sched/mig/greedy.h"

#include <algorithm>
#include <set>

#include "sched/mig/filler.h"

namespace gpuplan::mig {
namespace {

// Whose slices are placed afresh: no one's, those on nodes that their holders do not fill, or everyone's.
enum class Repack { kNone, kLoose, kAll };

struct Recipe {
  SizeId least = 0;  // Groups that need less get this.
  SizeId most = 0;   // Groups that need more keep their size.
  Repack repack = Repack::kNone;
  bool full_gpus_first = false;
};

std::vector<Recipe> RecipesFor(const Problem& problem) {
  std::set<SizeId> needs;
  bool has_slices = false;
  for (const Group& group : problem.groups) {
    if (group.smallest != kWhole) needs.insert(group.smallest);
    has_slices |= problem.PresentSize(group) != kWhole;
  }
  const bool is_uniform = problem.geometry.IsUniform();
  std::vector<Recipe> recipes;
  for (const Repack repack : {Repack::kNone, Repack::kLoose, Repack::kAll}) {
    for (const SizeId most : needs) {
      for (const SizeId least : needs) {
        if (least > most || (!is_uniform && least != *needs.begin())) break;
        recipes.push_back({least, most, repack, false});
        if (!is_uniform) recipes.push_back({least, most, repack, true});
      }
    }
    if (!has_slices) break;
  }
  return recipes;
}

class Construction {
 public:
  explicit Construction(const Problem& problem)
      : problem_(problem), now_(problem, HomeSeats(problem)), group_of_(problem.tenants.size()) {
    for (size_t group = 0; group < problem.groups.size(); ++group) {
      for (const TenantId tenant : problem.groups[group].tenants) group_of_[tenant] = group;
    }
  }

  [[nodiscard]] Seats Best() const {
    Seats best = now_.AllSeats();
    Cost least = now_.Total();
    for (const Recipe& recipe : RecipesFor(problem_)) {
      std::optional<Seating> seating = Follow(recipe);
      if (!seating) continue;
      UndoWhatGainsNothing(*seating);
      if (seating->Total() >= least) continue;
      best = seating->AllSeats();
      least = seating->Total();
    }
    return best;
  }

 private:
  // A group with a tenant that finds no seat stays at home in the next round.
  [[nodiscard]] std::optional<Seating> Follow(const Recipe& recipe) const {
    constexpr int kMostRounds = 8;
    std::vector<bool> stays(problem_.groups.size());
    for (int round = 0; round < kMostRounds; ++round) {
      Seating seating(problem_);
      const std::vector<TenantId> unseated = SeatAll(recipe, stays, seating);
      if (unseated.empty()) return seating;
      for (const TenantId tenant : unseated) stays[group_of_[tenant]] = true;
    }
    return std::nullopt;
  }

  [[nodiscard]] bool IsLoose(SiteId site) const {
    const Seating::Load& load = now_.At(site);
    if (load.drains || problem_.geometry.IsUniform())
      return load.drains || load.counts != problem_.sites[site].offered;
    int64_t memory = load.counts[kWhole] * kGpuVolume;
    for (SizeId size = 0; size < problem_.geometry.Sizes().size(); ++size) {
      memory += load.counts[size] * problem_.geometry.Sizes()[size].memory;
    }
    return memory < load.gpus * kGpuVolume;
  }

  [[nodiscard]] bool IsRepacked(const Tenant& tenant, Repack repack) const {
    const SiteId site = tenant.home.site;
    return tenant.home.size != kWhole && tenant.reach && problem_.sites[site].may_drain &&
           (repack == Repack::kAll || (repack == Repack::kLoose && IsLoose(site)));
  }

  std::vector<TenantId> SeatAll(const Recipe& recipe, const std::vector<bool>& stays,
                                Seating& seating) const {
    Filler filler(problem_, seating);
    std::vector<std::pair<TenantId, SizeId>> tied;
    for (TenantId id = 0; id < problem_.tenants.size(); ++id) {
      const Tenant& tenant = problem_.tenants[id];
      const SizeId need = std::max(problem_.groups[group_of_[id]].smallest, recipe.least);
      const SizeId size = need <= recipe.most ? std::min(need, tenant.home.size) : tenant.home.size;
      if (stays[group_of_[id]] || (size == tenant.home.size && !IsRepacked(tenant, recipe.repack))) {
        seating.Place(id, tenant.home);
      } else if (tenant.reach) {
        filler.Add(id, size);
      } else {
        tied.emplace_back(id, size);
      }
    }
    std::vector<TenantId> unseated;
    for (const auto& [id, size] : tied) {
      if (!seating.TryPlace(id, {problem_.tenants[id].home.site, size})) unseated.push_back(id);
    }
    return unseated.empty() ? filler.Run(recipe.full_gpus_first) : unseated;
  }

  void TrySendingHome(const std::set<size_t>& groups, Seating& seating) const {
    const Cost before = seating.Total();
    std::vector<std::pair<TenantId, Seat>> away;
    for (const size_t group : groups) {
      for (const TenantId id : problem_.groups[group].tenants) {
        if (seating.AllSeats()[id] == problem_.tenants[id].home) continue;
        away.emplace_back(id, seating.AllSeats()[id]);
        seating.Lift(id);
        seating.Place(id, problem_.tenants[id].home);
      }
    }
    if (seating.IsPossible() && seating.Total() < before) return;
    for (const auto& [id, seat] : away) {
      seating.Lift(id);
      seating.Place(id, seat);
    }
  }

  // First for each site that has no more newcomers than cut GPUs, then for each group alone.
  void UndoWhatGainsNothing(Seating& seating) const {
    std::vector<std::vector<size_t>> newcomers(problem_.sites.size());
    for (TenantId id = 0; id < problem_.tenants.size(); ++id) {
      const Seat seat = seating.AllSeats()[id];
      if (seat != problem_.tenants[id].home) newcomers[seat.site].push_back(group_of_[id]);
    }
    for (SiteId site = 0; site < newcomers.size(); ++site) {
      const Seating::Load& load = seating.At(site);
      if (std::ssize(newcomers[site]) > load.gpus - load.counts[kWhole]) continue;
      TrySendingHome({newcomers[site].begin(), newcomers[site].end()}, seating);
    }
    for (size_t group = 0; group < problem_.groups.size(); ++group) TrySendingHome({group}, seating);
  }

  const Problem& problem_;
  Seating now_;
  std::vector<size_t> group_of_;
};

}  // namespace

Seats GreedySeats(const Problem& problem) { return Construction(problem).Best(); }

}  // namespace gpuplan::mig
