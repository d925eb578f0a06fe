#pragma once

#include "sched/mig/problem.h"

namespace gpuplan::mig {

// Tenants on their seats, and what that costs. The layouts and drains follow from the seats: each site is
// left as it is, unless it has to be cut again or that frees a GPU.
class Seating {
 public:
  struct Load {
    Counts counts{};
    Amounts room;
    int64_t leavers = 0;  // Its own tenants that keep their size on another site.
    bool is_possible = true;
    bool must_drain = false;
    bool drains = false;
    int64_t gpus = 0;
  };

  // With no one seated.
  explicit Seating(const Problem& problem);
  Seating(const Problem& problem, const Seats& seats);

  void Place(TenantId tenant, Seat seat);
  void Lift(TenantId tenant);
  // Places it only if it reaches the site, and the seating stays possible.
  bool TryPlace(TenantId tenant, Seat seat);

  [[nodiscard]] bool IsPossible() const { return impossible_sites_ == 0; }
  [[nodiscard]] bool IsSeated(TenantId tenant) const { return is_seated_[tenant]; }
  [[nodiscard]] bool HasRoom(TenantId tenant, SiteId site) const;
  [[nodiscard]] const Cost& Total() const { return total_; }
  // These stay, whoever else is seated.
  [[nodiscard]] int64_t ForcedDrains() const { return forced_drains_; }
  [[nodiscard]] const Load& At(SiteId site) const { return loads_[site]; }
  [[nodiscard]] const Seats& AllSeats() const { return seats_; }

 private:
  void Count(TenantId id, int64_t sign);
  void AddToTotals(const Load& load, int64_t sign);
  void Judge(SiteId id);

  const Problem& problem_;
  std::vector<Load> loads_;
  Seats seats_;
  std::vector<bool> is_seated_;
  Cost total_;
  int64_t forced_drains_ = 0;
  int64_t impossible_sites_ = 0;
};

// Everyone where they are now.
Seats HomeSeats(const Problem& problem);

}  // namespace gpuplan::mig
