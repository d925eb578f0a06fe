#pragma once

#include <algorithm>
#include <tuple>

#include "analysis/capacity/estimate.h"

// Ways to combine ranges.
namespace gpuplan::capacity {

using Limit = CapacityEstimate::Limit;

// The most that `likely` and `high` may be, as multiples of a rate that was served.
constexpr double kLikelyReach = 5;
constexpr double kHighReach = 10;

// Keeps a range in order, at or above a rate that was served, and within reach of it.
inline CapacityEstimate AnchoredAt(double served, CapacityEstimate range) {
  range.likely = std::clamp(range.likely, served, kLikelyReach * served);
  range.low = std::clamp(range.low, served, range.likely);
  range.high = std::clamp(range.high, range.likely, kHighReach * served);
  return range;
}

// Both limits hold. It is named for the one that decides `low`, or failing that `likely`.
inline CapacityEstimate TighterOf(const CapacityEstimate& a, const CapacityEstimate& b) {
  return {.low = std::min(a.low, b.low),
          .likely = std::min(a.likely, b.likely),
          .high = std::min(a.high, b.high),
          .limit = std::tie(b.low, b.likely) < std::tie(a.low, a.likely) ? b.limit : a.limit};
}

}  // namespace gpuplan::capacity
