#include <algorithm>
#include <cmath>
#include <vector>

#include "analysis/capacity/curve.h"
#include "analysis/capacity/estimate.h"
#include "analysis/capacity/extrapolation.h"
#include "analysis/capacity/range.h"
#include "analysis/capacity/saturation.h"
#include "analysis/capacity/steps.h"
#include "analysis/capacity/target.h"

namespace gpuplan::capacity {
namespace {

constexpr size_t kFewestBusySteps = 12;

// More queued steps than this, short of saturation, mean that something other than load holds it back.
constexpr double kMostStalledShare = 0.1;

// A history is summed up as so many levels of load, each from a sixteenth of its steps.
constexpr size_t kLoadLevels = 9;
size_t StepsPerLevel(size_t steps) { return std::max(kSeveralSteps, steps / 16); }

OperatingPoint LevelOf(std::span<const Step> steps) {
  return {.rate = steps[steps.size() / 2].load,
          .latency_seconds = MedianOver(steps, [](const Step& step) { return step.seen.latency_seconds; }),
          .first_token_seconds =
              MedianOver(steps, [](const Step& step) { return step.seen.first_token_seconds; }),
          .inter_token_seconds =
              MedianOver(steps, [](const Step& step) { return step.seen.inter_token_seconds; })};
}

// From the lightest steps to the heaviest, and then the saturated ones.
std::vector<OperatingPoint> LevelsOf(std::span<const Step> calm, std::span<const Step> saturated) {
  std::vector<OperatingPoint> levels;
  const size_t width = StepsPerLevel(calm.size());
  for (size_t i = 0; i < kLoadLevels && width <= calm.size(); ++i) {
    levels.push_back(LevelOf(calm.subspan(i * (calm.size() - width) / (kLoadLevels - 1), width)));
  }
  if (!saturated.empty()) {
    OperatingPoint level = LevelOf(saturated);
    if (!levels.empty()) level.rate = std::max(level.rate, levels.back().rate);
    levels.push_back(level);
  }
  return levels;
}

CapacityEstimate ThroughputOf(std::span<const Step> saturated, double served) {
  const auto quartile = [&](size_t n) { return std::max(served, saturated[n * saturated.size() / 4].load); };
  return {.low = quartile(1), .likely = quartile(2), .high = quartile(3), .limit = Limit::kSaturation};
}

std::optional<CapacityEstimate> FromSteps(std::vector<Step> steps, const LatencyTarget& target,
                                          std::optional<double> most_running) {
  if (steps.size() < kFewestBusySteps) return std::nullopt;
  const double served = ServedRate(steps);
  const std::vector<Step> saturated = SaturatedSteps(steps, served);
  const double most_stalled = kMostStalledShare * static_cast<double>(steps.size());
  const auto queued =
      static_cast<double>(std::erase_if(steps, [](const Step& step) { return step.is_queued; }));

  const std::span<const Step> calm = steps;
  const auto levels = target.IsSet() ? LevelsOf(calm, saturated) : std::vector<OperatingPoint>();
  if (!saturated.empty()) return WithinTarget(ThroughputOf(saturated, served), target, levels, std::nullopt);
  if (queued > most_stalled) return std::nullopt;

  const Evidence evidence{
      .busiest = calm.last(StepsPerLevel(calm.size())), .served = served, .most_running = most_running};
  const std::optional<FittedCurve> curve = FitLatencyCurve(calm);
  if (!curve) return WithinTarget(BoundByFullness(evidence), target, levels, std::nullopt);
  return WithinTarget(FollowCurve(*curve, evidence), target, levels, curve->best.ceiling);
}

}  // namespace
}  // namespace gpuplan::capacity

namespace gpuplan {

std::optional<CapacityEstimate> EstimateFromHistory(std::span<const OperatingPoint> points,
                                                    const LatencyTarget& target,
                                                    std::optional<double> most_running) {
  const bool is_a_limit = most_running >= 1.0 && most_running < HUGE_VAL;
  return capacity::FromSteps(capacity::StepsOf(points), target, is_a_limit ? most_running : std::nullopt);
}

}  // namespace gpuplan
