#include "sched/mig/filler.h"

#include <algorithm>
#include <numeric>
#include <ranges>

namespace gpuplan::mig {

Filler::Filler(const Problem& problem, Seating& seating)
    : problem_(problem), seating_(seating), lines_(problem.reaches.size()), stayers_(problem.sites.size()) {}

void Filler::Add(TenantId tenant, SizeId size) {
  lines_[problem_.tenants[tenant].reach.value()][size].push_back(tenant);
  ++waiting_;
}

std::vector<SiteId> Filler::SiteOrder() const {
  std::vector<SiteId> order(problem_.sites.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](SiteId site) {
    const Seating::Load& load = seating_.At(site);
    return std::tuple(load.drains, problem_.sites[site].gpus - load.counts[kWhole], -load.counts[kWhole]);
  });
  return order;
}

void Filler::Visit(SiteId site) {
  reaches_here_.clear();
  for (const size_t reach : narrowest_first_) {
    if (problem_.reaches[reach][site]) reaches_here_.push_back(reach);
  }
}

bool Filler::Awaits(SizeId size) const {
  return std::ranges::any_of(reaches_here_, [&](size_t reach) { return !lines_[reach][size].empty(); });
}

// The most and the least demanding take turns, so that no site gets only one kind.
std::optional<TenantId> Filler::SeatOne(Seat seat, const Cost& most) {
  for (const size_t reach : reaches_here_) {
    std::deque<TenantId>& line = lines_[reach][seat.size];
    if (line.empty()) continue;
    const bool from_back = waiting_ % 2 == 0 && seating_.HasRoom(line.back(), seat.site);
    const TenantId tenant = from_back ? line.back() : line.front();
    if (!seating_.HasRoom(tenant, seat.site)) continue;
    if (!seating_.TryPlace(tenant, seat)) return std::nullopt;
    const Seating::Load& load = seating_.At(seat.site);
    if (load.gpus > most.gpus || (load.drains && most.drains == 0)) {
      seating_.Lift(tenant);
      return std::nullopt;
    }
    from_back ? line.pop_back() : line.pop_front();
    --waiting_;
    return tenant;
  }
  return std::nullopt;
}

void Filler::Unseat(TenantId tenant) {
  seating_.Lift(tenant);
  std::deque<TenantId>& line =
      lines_[problem_.tenants[tenant].reach.value()][seating_.AllSeats()[tenant].size];
  const bool is_least =
      line.empty() || problem_.tenants[tenant].demand <= problem_.tenants[line.front()].demand;
  is_least ? line.push_front(tenant) : line.push_back(tenant);
  ++waiting_;
}

// Takes the room that costs nothing.
void Filler::TopUp(SiteId site) {
  const Seating::Load& load = seating_.At(site);
  if (load.gpus == load.counts[kWhole]) return;
  const Cost most{.gpus = load.gpus, .drains = load.drains ? 1 : 0};
  Visit(site);
  for (SizeId size = problem_.geometry.Sizes().size(); size-- > 0;) {
    while (SeatOne({site, size}, most)) {
    }
  }
}

bool Filler::FillGpu(SiteId site, bool only_if_full) {
  const Cost most{.gpus = seating_.At(site).gpus + 1, .drains = 1};
  if (most.gpus > problem_.sites[site].gpus) return false;
  std::vector<TenantId> seated;
  unsigned covered = 0;
  const auto is_open = [&](Instance instance) {
    return (covered & problem_.geometry.Covers(instance)) == 0 && Awaits(instance.size);
  };
  for (const Instance instance : problem_.geometry.FillOrder()) {
    const std::optional<TenantId> tenant =
        is_open(instance) ? SeatOne({site, instance.size}, most) : std::nullopt;
    if (!tenant) continue;
    covered |= problem_.geometry.Covers(instance);
    seated.push_back(*tenant);
  }
  if (only_if_full && std::ranges::any_of(problem_.geometry.FillOrder(), is_open)) {
    for (const TenantId tenant : std::views::reverse(seated)) Unseat(tenant);
    return false;
  }
  return !seated.empty();
}

// Moves a holder of whole GPUs to another site that has them.
bool Filler::Rehouse(TenantId tenant) {
  const auto is_full = [&](SiteId site) { return seating_.At(site).gpus == problem_.sites[site].gpus; };
  while (!refuges_.empty() && is_full(refuges_.back())) refuges_.pop_back();
  const Seat before = seating_.AllSeats()[tenant];
  seating_.Lift(tenant);
  for (const SiteId site : std::views::reverse(refuges_)) {
    if (site != before.site && !is_full(site) && seating_.TryPlace(tenant, {site, kWhole})) return true;
  }
  seating_.Place(tenant, before);
  return false;
}

// All the site's GPUs get one size, so it must have no holder of whole ones.
void Filler::FillUniformly(SiteId site) {
  const auto is_awaited = [&](Instance instance) { return Awaits(instance.size); };
  if (std::ranges::none_of(problem_.geometry.FillOrder(), is_awaited)) return;
  const int64_t gpus = problem_.sites[site].gpus;
  const Seating::Load& load = seating_.At(site);
  std::vector<TenantId> rehoused;
  for (const TenantId tenant : stayers_[site]) {
    if (!Rehouse(tenant)) break;
    rehoused.push_back(tenant);
  }
  for (SizeId size = problem_.geometry.Sizes().size(); size-- > 0;) {
    while (SeatOne({site, size}, {.gpus = gpus, .drains = 1})) {
    }
  }
  if (load.gpus > load.counts[kWhole]) return;
  for (const TenantId tenant : rehoused) {
    seating_.Lift(tenant);
    seating_.Place(tenant, {site, kWhole});
  }
}

std::vector<TenantId> Filler::Run(bool full_gpus_first) {
  Prepare();
  for (SiteId site = 0; site < problem_.sites.size() && waiting_ > 0; ++site) TopUp(site);
  if (full_gpus_first) FillSites(true);
  FillSites(false);
  std::vector<TenantId> unseated;
  for (const Lines& lines : lines_) {
    for (const std::deque<TenantId>& line : lines) unseated.insert(unseated.end(), line.begin(), line.end());
  }
  return unseated;
}

void Filler::Prepare() {
  std::vector<std::pair<int64_t, size_t>> widths;
  for (size_t reach = 0; reach < lines_.size(); ++reach) {
    if (std::ranges::all_of(lines_[reach], &std::deque<TenantId>::empty)) continue;
    widths.emplace_back(std::ranges::count(problem_.reaches[reach], true), reach);
    for (std::deque<TenantId>& line : lines_[reach]) {
      std::ranges::stable_sort(line, {}, [&](TenantId id) -> auto& { return problem_.tenants[id].demand; });
    }
  }
  std::ranges::sort(widths);
  narrowest_first_.reserve(widths.size());
  for (const auto& [width, reach] : widths) narrowest_first_.push_back(reach);
  for (TenantId tenant = 0; tenant < problem_.tenants.size(); ++tenant) {
    const Seat seat = seating_.AllSeats()[tenant];
    if (seating_.IsSeated(tenant) && seat.size == kWhole) stayers_[seat.site].push_back(tenant);
  }
}

void Filler::FillSites(bool only_full_gpus) {
  const std::vector<SiteId> order = SiteOrder();
  refuges_ = order;
  for (const SiteId site : order) {
    if (waiting_ == 0) return;
    if (!problem_.sites[site].may_drain) continue;
    Visit(site);
    if (problem_.geometry.IsUniform()) {
      FillUniformly(site);
      continue;
    }
    while (FillGpu(site, only_full_gpus)) {
    }
    TopUp(site);
  }
}

}  // namespace gpuplan::mig
