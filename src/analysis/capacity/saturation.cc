#include "analysis/capacity/saturation.h"

#include <algorithm>
#include <functional>

namespace gpuplan::capacity {
namespace {

// Requests below this share of the usual size do not show that the usual ones can be served as fast.
constexpr double kSmallRequests = 0.8;

// A queued step below this share of the top throughput is a stall.
constexpr double kFlatThroughput = 0.85;

// Restarts queue requests at any load. Saturation does so in at least this share of the heaviest steps.
constexpr double kLeastQueuedShare = 1.0 / 3;

}  // namespace

double ServedRate(std::span<const Step> steps) {
  std::vector<double> rates;
  rates.reserve(steps.size());
  for (const Step& step : steps) {
    if (step.is_queued) continue;
    rates.push_back(step.load < kSmallRequests * step.seen.rate ? step.load : step.seen.rate);
  }
  if (rates.size() < kSeveralSteps) return 0;
  std::ranges::partial_sort(rates, rates.begin() + kSeveralSteps, std::greater());
  return rates[kSeveralSteps - 1];
}

std::vector<Step> SaturatedSteps(std::span<const Step> steps, double served) {
  std::vector<double> queued_loads;
  for (const Step& step : steps) {
    if (step.is_queued) queued_loads.push_back(step.load);
  }
  if (queued_loads.empty()) return {};
  const double top = std::max(served, QuantileOf(std::move(queued_loads), 0.75));

  std::vector<Step> flat;
  for (const Step& step : steps) {
    if (step.is_queued && step.load >= kFlatThroughput * top) flat.push_back(step);
  }
  if (flat.size() < kSeveralSteps) return {};

  const double from = flat[std::min(flat.size() / 2, flat.size() - kSeveralSteps)].load;
  const std::span heaviest(std::ranges::lower_bound(steps, from, {}, &Step::load), steps.end());
  const auto queued = static_cast<double>(std::ranges::count_if(heaviest, &Step::is_queued));
  if (queued < kLeastQueuedShare * static_cast<double>(heaviest.size())) return {};
  return flat;
}

}  // namespace gpuplan::capacity
