#include "analysis/capacity/steps.h"

#include <algorithm>
#include <cmath>

#include "base/numbers.h"

namespace gpuplan::capacity {
namespace {

// The work of an input token, in output tokens.
constexpr double kInputTokenWork = 0.5;

// Where no queue is exported, this multiple of the latency at light load stands for one.
constexpr double kQueuedSlowdown = 10;

// No real reading is near these bounds, and within them no arithmetic overflows.
bool IsPositiveReading(double value) { return value > 1e-12 && value < 1e12; }

std::optional<double> WorkOfRequest(const OperatingPoint& point) {
  if (!point.output_tokens) return std::nullopt;
  return *point.output_tokens + kInputTokenWork * point.input_tokens.value_or(0);
}

void MarkQueuedSteps(std::span<Step> steps) {
  const std::optional<double> light_latency =
      MedianOver(steps.first(steps.size() / 4), [](const Step& step) { return step.latency; });
  for (Step& step : steps) {
    if (step.seen.waiting) {
      step.is_queued = *step.seen.waiting >= kStandingQueue;
    } else if (step.latency && light_latency) {
      step.is_queued = *step.latency >= kQueuedSlowdown * *light_latency;
    }
  }
}

}  // namespace

std::vector<OperatingPoint> BusyPoints(std::span<const OperatingPoint> points) {
  std::vector<OperatingPoint> busy;
  busy.reserve(points.size());
  for (const OperatingPoint& each : points) {
    if (!IsPositiveReading(each.rate)) continue;
    OperatingPoint& point = busy.emplace_back(each);
    for (auto* reading : {&point.running, &point.kv_use, &point.latency_seconds, &point.first_token_seconds,
                          &point.inter_token_seconds, &point.input_tokens, &point.output_tokens}) {
      if (!IsPositiveReading(reading->value_or(0))) reading->reset();
    }
    if (!(point.waiting >= 0.0 && point.waiting < HUGE_VAL)) point.waiting.reset();
    if (point.kv_use > 1 + kTolerance) point.kv_use.reset();
  }
  return busy;
}

std::optional<double> LatencyOf(const OperatingPoint& point) {
  if (point.latency_seconds) return point.latency_seconds;
  if (point.inter_token_seconds && point.output_tokens) {
    return point.first_token_seconds.value_or(0) + *point.inter_token_seconds * *point.output_tokens;
  }
  // Little's law. It comes last because gauges are only sampled.
  if (point.running) return (*point.running + point.waiting.value_or(0)) / point.rate;
  return std::nullopt;
}

std::vector<Step> StepsOf(std::span<const OperatingPoint> points) {
  const std::vector<OperatingPoint> busy = BusyPoints(points);
  Mean usual_work;
  Mean usual_output;
  for (const OperatingPoint& point : busy) {
    if (!point.output_tokens) continue;
    usual_work.Add(*WorkOfRequest(point), point.rate);
    usual_output.Add(*point.output_tokens, point.rate);
  }

  // Steps are large, so the order is found before they are made.
  std::vector<std::pair<double, const OperatingPoint*>> by_load;
  by_load.reserve(busy.size());
  for (const OperatingPoint& point : busy) {
    const double size = point.output_tokens ? *WorkOfRequest(point) / *usual_work.Value() : 1;
    if (IsPositiveReading(point.rate * size)) by_load.emplace_back(point.rate * size, &point);
  }
  std::ranges::sort(by_load);

  std::vector<Step> steps;
  steps.reserve(by_load.size());
  for (const auto& [load, point] : by_load) {
    std::optional<double> latency = LatencyOf(*point);
    if (latency && point->output_tokens) *latency *= *usual_output.Value() / *point->output_tokens;
    if (!IsPositiveReading(latency.value_or(0))) latency.reset();
    steps.push_back({.seen = *point, .load = load, .latency = latency});
  }
  MarkQueuedSteps(steps);
  return steps;
}

double QuantileOf(std::vector<double> values, double share) {
  const double position = share * static_cast<double>(values.size() - 1);
  const auto below = values.begin() + static_cast<std::ptrdiff_t>(position);
  std::ranges::nth_element(values, below);
  const double fraction = position - std::floor(position);
  return fraction == 0 ? *below : std::lerp(*below, *std::min_element(below + 1, values.end()), fraction);
}

}  // namespace gpuplan::capacity
