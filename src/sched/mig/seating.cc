#include "sched/mig/seating.h"

#include <algorithm>

namespace gpuplan::mig {

Seating::Seating(const Problem& problem)
    : problem_(problem), seats_(problem.tenants.size()), is_seated_(seats_.size()) {
  loads_.reserve(problem.sites.size());
  for (const Site& site : problem.sites) {
    loads_.push_back({.counts = site.fixed, .room = site.room});
    Judge(loads_.size() - 1);
  }
}

Seating::Seating(const Problem& problem, const Seats& seats) : Seating(problem) {
  for (TenantId tenant = 0; tenant < seats.size(); ++tenant) Place(tenant, seats[tenant]);
}

void Seating::Place(TenantId tenant, Seat seat) {
  seats_[tenant] = seat;
  Count(tenant, 1);
}

void Seating::Lift(TenantId tenant) { Count(tenant, -1); }

bool Seating::TryPlace(TenantId tenant, Seat seat) {
  if (!problem_.Reaches(problem_.tenants[tenant], seat.site) || !HasRoom(tenant, seat.site)) return false;
  Place(tenant, seat);
  if (IsPossible()) return true;
  Lift(tenant);
  return false;
}

bool Seating::HasRoom(TenantId tenant, SiteId site) const {
  return std::ranges::equal(problem_.tenants[tenant].demand, loads_[site].room, std::less_equal());
}

void Seating::Count(TenantId id, int64_t sign) {
  const Tenant& tenant = problem_.tenants[id];
  const Seat seat = seats_[id];
  is_seated_[id] = sign > 0;
  Load& load = loads_[seat.site];
  load.counts[seat.size] += sign * tenant.units;
  for (size_t i = 0; i < load.room.size(); ++i) load.room[i] -= sign * tenant.demand[i];
  Judge(seat.site);
  if (seat == tenant.home) return;
  total_.moves += sign;
  if (seat.size != tenant.home.size) return;
  loads_[tenant.home.site].leavers += sign;
  Judge(tenant.home.site);
}

void Seating::AddToTotals(const Load& load, int64_t sign) {
  total_.gpus += sign * load.gpus;
  total_.drains += load.drains ? sign : 0;
  forced_drains_ += load.must_drain ? sign : 0;
  impossible_sites_ += load.is_possible ? 0 : sign;
}

void Seating::Judge(SiteId id) {
  const Site& site = problem_.sites[id];
  Load& load = loads_[id];
  AddToTotals(load, -1);
  const int64_t as_it_is = site.gpus - site.offered[kWhole] + load.counts[kWhole];
  const std::optional<int64_t> recut =
      site.may_drain ? problem_.geometry.GpusTaken(load.counts, site.gpus) : std::nullopt;
  load.must_drain = load.leavers > 0 || !std::ranges::equal(load.counts, site.offered, std::less_equal());
  load.drains = load.must_drain || (recut && *recut < as_it_is);
  load.gpus = load.drains ? recut.value_or(site.gpus) : as_it_is;
  load.is_possible =
      (!load.drains || recut) && std::ranges::all_of(load.room, [](int64_t left) { return left >= 0; });
  AddToTotals(load, 1);
}

Seats HomeSeats(const Problem& problem) {
  Seats seats;
  seats.reserve(problem.tenants.size());
  for (const Tenant& tenant : problem.tenants) seats.push_back(tenant.home);
  return seats;
}

}  // namespace gpuplan::mig
