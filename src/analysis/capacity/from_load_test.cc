#include <algorithm>
#include <cmath>
#include <vector>

#include "analysis/capacity/curve.h"
#include "analysis/capacity/estimate.h"
#include "analysis/capacity/extrapolation.h"
#include "analysis/capacity/range.h"
#include "analysis/capacity/steps.h"
#include "analysis/capacity/target.h"

namespace gpuplan::capacity {
namespace {

// A test that came this close to the ceiling of its curve has reached the limit.
constexpr double kNearCeiling = 0.9;

// The next lighter row must be at most this share of the peak's rate: repeats of one load show only noise.
constexpr double kDistinctRate = 0.95;

// A row is past the peak if it served less although more requests were in flight, or a queue stood.
bool IsPastPeak(const OperatingPoint& row, const OperatingPoint& peak) {
  if (row.rate >= peak.rate) return false;
  if (row.waiting >= kStandingQueue && row.waiting > peak.waiting) return true;
  const std::optional<double> latency = LatencyOf(row);
  const std::optional<double> at_peak = LatencyOf(peak);
  return latency && at_peak && row.rate * *latency > peak.rate * *at_peak;
}

// Through the peak and the next lighter row. Empty if they lack latencies.
std::optional<LatencyCurve> CurveAtPeak(std::span<const OperatingPoint> rows) {
  const OperatingPoint& peak = rows.back();
  const auto lighter = std::find_if(rows.rbegin(), rows.rend(), [&](const OperatingPoint& row) {
    return row.rate <= kDistinctRate * peak.rate && LatencyOf(row);
  });
  if (lighter == rows.rend() || !LatencyOf(peak)) return std::nullopt;

  const double speed = 1 / *LatencyOf(peak);
  const double fall = (1 / *LatencyOf(*lighter) - speed) / (peak.rate - lighter->rate);
  if (fall <= 0) return LatencyCurve{.base_seconds = 1 / speed, .ceiling = HUGE_VAL};
  return LatencyCurve{.base_seconds = 1 / (speed + fall * peak.rate), .ceiling = peak.rate + speed / fall};
}

std::optional<CapacityEstimate> FromRows(std::vector<OperatingPoint> rows, const LatencyTarget& target) {
  if (rows.empty()) return std::nullopt;
  std::ranges::stable_sort(rows, {}, &OperatingPoint::rate);
  const OperatingPoint peak = rows.back();
  const bool went_past =
      std::erase_if(rows, [&](const OperatingPoint& row) { return IsPastPeak(row, peak); }) > 0;

  const std::optional<LatencyCurve> curve = CurveAtPeak(rows);
  if (went_past || peak.waiting >= kStandingQueue || !curve || peak.rate >= kNearCeiling * curve->ceiling) {
    return WithinTarget(CapacityEstimate{peak.rate, peak.rate, peak.rate, Limit::kSaturation}, target, rows,
                        std::nullopt);
  }

  const Step top{.seen = peak, .load = peak.rate, .latency = LatencyOf(peak)};
  CapacityEstimate range = FollowCurve({*curve, *curve, *curve}, {.busiest = {&top, 1}, .served = peak.rate});
  // Latency that has not yet risen says nothing of how much more there is.
  const bool has_risen = curve->ceiling <= kHighReach * peak.rate;
  if (!has_risen) range.low = range.likely = peak.rate;
  range = *WithinTarget(range, target, rows, has_risen ? std::optional(curve->ceiling) : std::nullopt);
  range.low = std::min(range.low, peak.rate);
  return range;
}

}  // namespace
}  // namespace gpuplan::capacity

namespace gpuplan {

std::optional<CapacityEstimate> EstimateFromLoadTest(std::span<const OperatingPoint> rows,
                                                     const LatencyTarget& target) {
  return capacity::FromRows(capacity::BusyPoints(rows), target);
}

}  // namespace gpuplan
