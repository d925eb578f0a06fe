#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/waste/hours.h"
#include "base/time.h"
#include "model/prices.h"

namespace gpuplan {

// What the hours of a line have in common. Only a holder's have a team, a namespace and a workload.
struct Account {
  Bearer party = Bearer::kHolder;
  std::string team;
  std::string cluster;
  std::string ns;
  std::string workload;
  std::string model;
  std::string price_name;
  std::optional<double> price_per_hour;

  auto operator<=>(const Account&) const = default;
};

struct Line {
  Account account;
  Hours hours;
};

// How much of a cluster's window could be read, and how finely.
struct Coverage {
  std::string cluster;
  Duration finest{};
  Duration coarsest{};
  Duration with_activity{};
  Duration with_objects{};  // From kube-state-metrics.
  bool knows_stranded = false;
  bool assumed_prices = false;
  Hours hours;

  // Without kube-state-metrics, stranded and unavailable hours cannot be told from free ones.
  [[nodiscard]] bool Knows(Use use) const {
    return use == Use::kStranded ? knows_stranded
                                 : use != Use::kUnavailable || with_objects > Duration::zero();
  }
};

// Every GPU-hour of one cluster's window.
struct Ledger {
  std::vector<Line> lines;
  std::vector<Hours> timeline;  // Of the lines that pass the filter.
  Coverage coverage;
};

}  // namespace gpuplan
