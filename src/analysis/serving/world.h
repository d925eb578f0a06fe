#pragma once

#include <optional>
#include <ranges>
#include <span>
#include <vector>

#include "analysis/serving/demand.h"
#include "model/settings.h"

namespace gpuplan::serving {

// The clusters and their workloads, ready to be grown.
struct World {
  const Settings& settings;
  std::optional<Time> clock;
  std::vector<Site> sites;
  std::vector<Service> services;  // Those of one site stand together.
  std::vector<Demand> demands;    // Theirs.
  double goal = 0;                // The growth that is asked of the service which grows most.

  [[nodiscard]] std::span<Service> ServicesOf(const Site& site) {
    return std::span(services).subspan(site.first, site.count);
  }
  [[nodiscard]] auto IdsIn(size_t site) const {
    return std::views::iota(sites[site].first, sites[site].first + sites[site].count);
  }
};

}  // namespace gpuplan::serving
