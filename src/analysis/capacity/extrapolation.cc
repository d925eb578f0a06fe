#include "analysis/capacity/extrapolation.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "analysis/capacity/range.h"
#include "base/numbers.h"

namespace gpuplan::capacity {
namespace {

// `low` is this share of what the curve promises.
constexpr double kCurveMargin = 0.85;

// Engines peak short of the curve's ceiling, near its rate at this many in flight.
constexpr double kUsualBatch = 256;

constexpr double kKvSaturated = 0.8;
constexpr double kKvLikely = 0.9;

// Shares of the requests in flight. The first cannot explain a rise in latency, and the second does.
constexpr double kNegligibleWaiting = 0.02;
constexpr double kMuchWaiting = 0.25;

constexpr double kTellingFullness = 0.5;

// By Little's law, which is steadier than a sampled gauge.
std::optional<double> InFlightIn(const Step& step) {
  return step.latency ? std::optional(step.load * *step.latency) : std::nullopt;
}

// Whether it slows down by running more requests together, rather than by making them wait for a worker.
bool IsBatching(const FittedCurve& curve, const Evidence& evidence) {
  const std::optional<double> waiting_share = MedianOver(evidence.busiest, [](const Step& step) {
    return step.seen.waiting ? ShareOf(*step.seen.waiting, InFlightIn(step).value_or(0)) : std::nullopt;
  });
  if (waiting_share >= kMuchWaiting) return false;
  const auto is_of_llm = [](const Step& step) { return step.seen.inter_token_seconds || step.seen.kv_use; };
  if (std::ranges::any_of(evidence.busiest, is_of_llm)) return true;
  if (evidence.served * curve.best.base_seconds <= 1) return false;  // One worker could have served it all.
  return waiting_share ? *waiting_share < kNegligibleWaiting : curve.rises_from_the_start;
}

CapacityEstimate OfBatching(const FittedCurve& curve, const Evidence& evidence) {
  const double seen = MedianOver(evidence.busiest, InFlightIn).value_or(0);
  const double batch = std::min(std::max(kUsualBatch, 2 * seen), evidence.most_running.value_or(HUGE_VAL));
  return {.low = kCurveMargin * curve.steep.RateAt(batch),
          .likely = curve.best.RateAt(batch),
          .high = evidence.most_running ? curve.gentle.RateAt(*evidence.most_running) : curve.gentle.ceiling};
}

// The curve hides how soon a pool of workers fills, so only those that were needed so far are counted on.
CapacityEstimate OfWorkers(const FittedCurve& curve, const Evidence& evidence) {
  const double needed = std::ceil(evidence.served * curve.best.base_seconds);
  const double most = evidence.most_running.value_or(HUGE_VAL);
  const double likely = std::min(std::min(needed, most) / curve.best.base_seconds, curve.best.ceiling);
  return {.low = kCurveMargin * std::min(likely, curve.steep.ceiling),
          .likely = likely,
          .high = std::min(most / curve.best.base_seconds, curve.gentle.ceiling)};
}

std::optional<CapacityEstimate> OfKvCache(const FittedCurve& curve, const Evidence& evidence) {
  const std::optional<double> fills_at = MedianOver(evidence.busiest, [](const Step& step) {
    return step.latency ? ShareOf(*InFlightIn(step), step.seen.kv_use.value_or(0)) : std::nullopt;
  });
  if (!fills_at) return std::nullopt;
  return CapacityEstimate{.low = kCurveMargin * curve.steep.RateAt(kKvSaturated * *fills_at),
                          .likely = curve.best.RateAt(kKvLikely * *fills_at),
                          .high = curve.gentle.RateAt(*fills_at),
                          .limit = Limit::kKvCache};
}

}  // namespace

CapacityEstimate FollowCurve(const FittedCurve& curve, const Evidence& evidence) {
  CapacityEstimate range =
      IsBatching(curve, evidence) ? OfBatching(curve, evidence) : OfWorkers(curve, evidence);
  if (const auto cache = OfKvCache(curve, evidence)) range = TighterOf(range, *cache);
  range.low = std::min(range.low, kCurveMargin * kLikelyReach * evidence.served);
  return AnchoredAt(evidence.served, range);
}

std::optional<CapacityEstimate> BoundByFullness(const Evidence& evidence) {
  const double cache =
      MedianOver(evidence.busiest, [](const Step& step) { return step.seen.kv_use; }).value_or(0);
  const double running =
      MedianOver(evidence.busiest, [](const Step& step) { return step.seen.running; }).value_or(0);
  const double batch = running / evidence.most_running.value_or(HUGE_VAL);
  const double fullness = std::max(cache, batch);
  if (fullness < kTellingFullness) return std::nullopt;

  // Both fill at least in proportion to the rate.
  const double high = evidence.served / fullness;
  return AnchoredAt(evidence.served, {.low = evidence.served,
                                      .likely = std::midpoint(evidence.served, high),
                                      .high = high,
                                      .limit = cache >= batch ? Limit::kKvCache : Limit::kLatencyCurve});
}

}  // namespace gpuplan::capacity
