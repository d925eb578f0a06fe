#pragma once

#include "analysis/trend/grid.h"

namespace gpuplan {

// A straight line through the level of the load.
struct LoadGrowth {
  double per_day = 0;  // As a share of the level at the end of the history.

  // None, unless most of the recent days agree on its direction.
  static LoadGrowth Of(const LoadGrid& history);

  // Relative to the end of the history, which is at 0.
  [[nodiscard]] double LevelAt(Duration from_end) const;
  // The history as it would have been at the level of its end.
  [[nodiscard]] LoadGrid Remove(LoadGrid history) const;
};

}  // namespace gpuplan
