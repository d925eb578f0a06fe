#pragma once

#include <optional>
#include <span>

#include "analysis/capacity/estimate.h"

namespace gpuplan::capacity {

// Lowers `estimate` to the highest rate that meets the target. `levels` are measured, and in order of rate.
// If the heaviest still meets it, latency is followed towards the latency curve's `ceiling`, if there is one.
// A target that was seen to be missed gives a result even without an estimate.
std::optional<CapacityEstimate> WithinTarget(std::optional<CapacityEstimate> estimate,
                                             const LatencyTarget& target,
                                             std::span<const OperatingPoint> levels,
                                             std::optional<double> ceiling);

}  // namespace gpuplan::capacity
