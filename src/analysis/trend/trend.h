#pragma once

#include <optional>
#include <vector>

#include "base/result.h"
#include "model/load.h"

// Where one load series is heading.
namespace gpuplan {

struct TrendPoint {
  Time time;
  double value = 0;
  double upper = 0;  // The 90% bound.
};

struct LoadOutlook {
  Duration step{};
  std::vector<TrendPoint> points;
  TrendPoint peak;  // Of the whole horizon, so it can be above every point.
};

// The samples are in order of time, and may have gaps. With too little history it fails, and says how much is
// needed.
Result<LoadOutlook> ForecastLoad(const std::vector<LoadSample>& samples, Duration horizon);

}  // namespace gpuplan
