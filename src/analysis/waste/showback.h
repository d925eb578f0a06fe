#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/filter.h"
#include "analysis/waste/ledger.h"

namespace gpuplan {

enum class Grouping { kTeam, kNamespace, kWorkload, kModel, kLine };
constexpr auto NamesOf(Grouping) { return std::array{"team", "namespace", "workload", "model", "line"}; }

// Money is in whole cents, so that rows add up exactly however they are grouped.
struct Charge {
  Account account;  // Only what its grouping tells apart is set.
  Hours hours;
  double held_hours = 0;
  double held_busy_hours = 0;
  double unpriced_hours = 0;
  int64_t cents = 0;  // Of the hours that have a price, and what was spread onto them.
  int64_t spread_cents = 0;
  int64_t idle_cents = 0;

  void Add(const Charge& other);
  // Empty if any of its hours has no price.
  [[nodiscard]] std::optional<double> Cost() const;
  [[nodiscard]] std::optional<double> IdleCost() const;
};

class Showback {
 public:
  Showback() = default;
  // With `spread`, what no one held is charged to those who held the same model in the same cluster, by their
  // hours. The filter is applied after that.
  Showback(std::vector<Line> lines, const GpuFilter& filter, bool spread);

  // The dearest first, and holders before the rest.
  [[nodiscard]] std::vector<Charge> By(Grouping grouping) const;
  [[nodiscard]] const Charge& Total() const { return total_; }

 private:
  std::vector<Charge> charges_;
  Charge total_;
};

}  // namespace gpuplan
