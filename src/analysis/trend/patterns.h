#pragma once

#include <optional>

#include "analysis/trend/grid.h"

namespace gpuplan {

// What the recent history shows, for the reader: a forecast does not depend on these verdicts. Each is empty
// if the steps are too long or the days too few to tell.
struct LoadPatterns {
  std::optional<bool> daily;
  std::optional<bool> weekly;
  double growth_per_day = 0;  // As a share of the present level; 0 unless it is steady.
};

LoadPatterns FindLoadPatterns(const LoadGrid& history);

}  // namespace gpuplan
