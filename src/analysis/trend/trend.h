#pragma once

#include <optional>
#include <vector>

#include "analysis/trend/grid.h"
#include "base/result.h"
#include "model/load.h"

// Where one load series is heading.
namespace gpuplan {

// Older samples have no effect on a forecast.
constexpr Duration kUsedLoadHistory = 21 * kLoadDay;

struct TrendPoint {
  Time time;
  double value = 0;
  double upper = 0;  // The 90% bound.
};

struct LoadOutlook {
  Duration step{};
  std::vector<TrendPoint> points;  // Less any time of day that was never measured.
  TrendPoint peak;                 // The highest sample of the whole horizon. No point is above it.
};

// The samples are in order of time, and may have gaps. With too little history it fails, and says how much is
// needed.
Result<LoadOutlook> ForecastLoad(const std::vector<LoadSample>& samples, Duration horizon);
Result<LoadOutlook> ForecastLoad(const LoadGrid& history, Duration horizon);

}  // namespace gpuplan
