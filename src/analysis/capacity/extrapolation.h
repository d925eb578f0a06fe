#pragma once

#include <optional>
#include <span>

#include "analysis/capacity/curve.h"
#include "analysis/capacity/estimate.h"
#include "analysis/capacity/steps.h"

// How far beyond the loads that it has seen a replica can go.
namespace gpuplan::capacity {

struct Evidence {
  std::span<const Step> busiest;  // The heaviest steps without a queue.
  double served = 0;              // The highest rate that it is known to serve.
  std::optional<double> most_running;
};

// Follows the curve until compute, the batch or the KV cache is full.
CapacityEstimate FollowCurve(const FittedCurve& curve, const Evidence& evidence);

// Without a curve, a cache or batch that is half full still bounds the capacity. Empty if neither is.
std::optional<CapacityEstimate> BoundByFullness(const Evidence& evidence);

}  // namespace gpuplan::capacity
