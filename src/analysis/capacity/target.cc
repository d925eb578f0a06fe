#include "analysis/capacity/target.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "analysis/capacity/range.h"

namespace gpuplan::capacity {
namespace {

struct LatencyAtRate {
  double rate = 0;
  double seconds = 0;
};

struct BoundedLatency {
  std::optional<double> OperatingPoint::* reading;
  std::optional<double> bound;
};

// Latency bends upwards, so a straight line between the two reaches the bound too early. That is `low`.
CapacityEstimate CrossingBetween(LatencyAtRate meets, LatencyAtRate misses, double bound) {
  const double on_line = (bound - meets.seconds) / (misses.seconds - meets.seconds);
  const double on_curve = std::min(1.0, on_line * (misses.seconds / bound));
  return {.low = std::lerp(meets.rate, misses.rate, on_line),
          .likely = std::lerp(meets.rate, misses.rate, on_curve),
          .high = misses.rate,
          .limit = Limit::kLatencyTarget};
}

// The curve may be too gentle, so where latency may grow 4 times, `low` only lets it double.
CapacityEstimate CrossingBeyond(LatencyAtRate heaviest, double ceiling, double bound) {
  const auto rate_using = [&](double share_of_room) {
    const double growth = std::pow(bound / heaviest.seconds, share_of_room);
    return heaviest.rate + std::max(0.0, ceiling - heaviest.rate) * (1 - 1 / growth);
  };
  return {
      .low = rate_using(0.5), .likely = rate_using(1), .high = rate_using(2), .limit = Limit::kLatencyTarget};
}

// Empty if nothing says that the bound is ever reached.
std::optional<CapacityEstimate> CrossingOf(const BoundedLatency& latency,
                                           std::span<const OperatingPoint> levels,
                                           std::optional<double> ceiling) {
  if (!latency.bound || !std::isfinite(*latency.bound)) return std::nullopt;
  const double bound = *latency.bound;
  std::vector<LatencyAtRate> measured;
  for (const OperatingPoint& level : levels) {
    if (const std::optional<double> seconds = level.*latency.reading) {
      measured.push_back({level.rate, *seconds});
    }
  }
  if (measured.empty()) return std::nullopt;

  size_t misses_from = measured.size();
  while (misses_from > 0 && measured[misses_from - 1].seconds > bound) --misses_from;
  if (misses_from == 0) return CapacityEstimate{.limit = Limit::kLatencyTarget};
  if (misses_from < measured.size()) {
    return CrossingBetween(measured[misses_from - 1], measured[misses_from], bound);
  }
  if (!ceiling) return std::nullopt;

  CapacityEstimate range = CrossingBeyond(measured.back(), *ceiling, bound);
  // The first token may stay prompt until a queue forms.
  if (latency.reading == &OperatingPoint::first_token_seconds) range.high = HUGE_VAL;
  return range;
}

}  // namespace

std::optional<CapacityEstimate> WithinTarget(std::optional<CapacityEstimate> estimate,
                                             const LatencyTarget& target,
                                             std::span<const OperatingPoint> levels,
                                             std::optional<double> ceiling) {
  const auto latencies =
      std::to_array<BoundedLatency>({{&OperatingPoint::latency_seconds, target.latency_seconds},
                                     {&OperatingPoint::first_token_seconds, target.first_token_seconds},
                                     {&OperatingPoint::inter_token_seconds, target.inter_token_seconds}});
  for (const BoundedLatency& latency : latencies) {
    const std::optional<CapacityEstimate> crossing = CrossingOf(latency, levels, ceiling);
    if (crossing) estimate = estimate ? TighterOf(*estimate, *crossing) : *crossing;
  }
  return estimate;
}

}  // namespace gpuplan::capacity
