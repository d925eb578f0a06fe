#pragma once

#include <array>
#include <optional>
#include <span>

#include "model/load.h"

// How many requests a second one replica can serve, from how it behaved at the loads that it has seen.
namespace gpuplan {

struct CapacityEstimate {
  enum class Limit {
    kSaturation,    // It was seen at its limit: requests queued, or more concurrency gave no more throughput.
    kLatencyCurve,  // Extrapolated from how latency rises with load.
    kKvCache,       // The cache fills before that.
    kLatencyTarget,  // A target is missed before either.
  };

  // Plans use `low`.
  double low = 0;
  double likely = 0;
  double high = 0;
  Limit limit = Limit::kLatencyCurve;
};
constexpr auto NamesOf(CapacityEstimate::Limit) {
  return std::array{"saturation", "latency-curve", "kv-cache", "latency-target"};
}

// From a service's history, in any order. `most_running` is its batch limit, if it states one. Empty if the
// points do not tell: too few, too alike or too light.
std::optional<CapacityEstimate> EstimateFromHistory(std::span<const OperatingPoint> points,
                                                    const LatencyTarget& target,
                                                    std::optional<double> most_running);

// From the rows of a load test of one replica. Unlike history, a test may be only a row or two.
std::optional<CapacityEstimate> EstimateFromLoadTest(std::span<const OperatingPoint> rows,
                                                     const LatencyTarget& target);

}  // namespace gpuplan
