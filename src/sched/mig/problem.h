#pragma once

#include <optional>
#include <vector>

#include "sched/mig/geometry.h"

// Which pods of one GPU model to put on which nodes, and on devices of which size.
namespace gpuplan::mig {

using SiteId = size_t;
using TenantId = size_t;
using Amounts = std::vector<int64_t>;  // CPU, memory and the like, in one order for the whole problem.

// A node. It gets another layout only by a drain.
struct Site {
  int64_t gpus = 0;
  Counts offered{};
  Counts fixed{};  // Held by pods that are no tenants.
  Amounts room;    // For the tenants, those at home included.
  bool may_drain = true;
};

struct Seat {
  SiteId site = 0;
  SizeId size = kWhole;

  bool operator==(const Seat&) const = default;
};
using Seats = std::vector<Seat>;  // By tenant.

// A pod. It leaves its node if its size changes, or else only if the node is drained.
struct Tenant {
  Seat home;
  int64_t units = 1;  // Only a tenant with one can change its size.
  Amounts demand;
  std::optional<size_t> reach;  // Empty if it is tied to its node.

  bool operator==(const Tenant&) const = default;
};

// Tenants that are made from one template, and so have one size: from `smallest` up to their present one.
struct Group {
  std::vector<TenantId> tenants;
  SizeId smallest = kWhole;
};

struct Problem {
  Geometry geometry;
  std::vector<Site> sites;
  std::vector<Tenant> tenants;
  std::vector<Group> groups;               // Every tenant is in one.
  std::vector<std::vector<bool>> reaches;  // Each says, by site, where a tenant may run.

  [[nodiscard]] SizeId PresentSize(const Group& group) const {
    return tenants[group.tenants.front()].home.size;
  }
  [[nodiscard]] bool Reaches(const Tenant& tenant, SiteId site) const {
    return site == tenant.home.site || (tenant.reach && reaches[*tenant.reach][site]);
  }
};

// The first counts most.
struct Cost {
  int64_t gpus = 0;  // Held or divided.
  int64_t drains = 0;
  int64_t moves = 0;  // Tenants with another node or size.

  auto operator<=>(const Cost&) const = default;
};

}  // namespace gpuplan::mig
