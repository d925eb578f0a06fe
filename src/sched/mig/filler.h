#pragma once

#include <deque>
#include <vector>

#include "sched/mig/seating.h"

namespace gpuplan::mig {

// Seats waiting tenants site by site and GPU by GPU, beginning where the most GPUs can be had for one drain.
class Filler {
 public:
  Filler(const Problem& problem, Seating& seating);

  void Add(TenantId tenant, SizeId size);
  // With `full_gpus_first`, a GPU that its node's CPU or memory would leave part empty is cut only as a last
  // resort. Returns those that found no seat.
  std::vector<TenantId> Run(bool full_gpus_first);

 private:
  using Lines = std::array<std::deque<TenantId>, kWhole>;  // By size, the least demanding first.

  [[nodiscard]] std::vector<SiteId> SiteOrder() const;
  [[nodiscard]] bool Awaits(SizeId size) const;
  void Prepare();
  void FillSites(bool only_full_gpus);
  void Visit(SiteId site);
  std::optional<TenantId> SeatOne(Seat seat, const Cost& most);
  void Unseat(TenantId tenant);
  void TopUp(SiteId site);
  bool FillGpu(SiteId site, bool only_if_full);
  void FillUniformly(SiteId site);
  bool Rehouse(TenantId tenant);

  const Problem& problem_;
  Seating& seating_;
  std::vector<Lines> lines_;  // By reach.
  std::vector<size_t> narrowest_first_;
  std::vector<size_t> reaches_here_;  // Those of the site that is being filled.
  std::vector<std::vector<TenantId>> stayers_;
  std::vector<SiteId> refuges_;  // For stayers that have to make way, the best last.
  size_t waiting_ = 0;
};

}  // namespace gpuplan::mig
