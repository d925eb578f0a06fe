#pragma once

#include <optional>
#include <span>

#include "analysis/capacity/steps.h"

// How latency rises with load.
namespace gpuplan::capacity {

// Each request in flight adds the same delay to all, so latency = base / (1 - rate / ceiling). That describes
// both an engine that batches and an M/M/1 queue.
struct LatencyCurve {
  double base_seconds = 0;
  double ceiling = 0;  // Requests per second.

  // By Little's law.
  [[nodiscard]] double RateAt(double in_flight) const {
    return in_flight / (base_seconds + in_flight / ceiling);
  }
};

struct FittedCurve {
  // The best fit, between the two that the scatter of the steps still allows.
  LatencyCurve steep;
  LatencyCurve best;
  LatencyCurve gentle;
  // Latency rose from light loads on. A pool of workers, by contrast, stays flat until it is nearly full.
  bool rises_from_the_start = false;
};

// The steps are in order of load. Empty if they are too few, too alike, too light or too noisy.
std::optional<FittedCurve> FitLatencyCurve(std::span<const Step> steps);

}  // namespace gpuplan::capacity
