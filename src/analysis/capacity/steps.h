#pragma once

#include <optional>
#include <span>
#include <vector>

#include "model/load.h"

// Operating points, made comparable with each other.
namespace gpuplan::capacity {

// One or two steps may be accidents of a restart. Three are evidence.
constexpr size_t kSeveralSteps = 3;

// So many waiting on average are a standing queue.
constexpr double kStandingQueue = 5;

struct Step {
  OperatingPoint seen;
  // The rate and the end-to-end latency, had its requests been of the usual size.
  double load = 0;
  std::optional<double> latency;
  bool is_queued = false;
};

// Leaves out idle points, and readings that cannot be true.
std::vector<OperatingPoint> BusyPoints(std::span<const OperatingPoint> points);

// End to end: as measured, or else from whatever implies it.
std::optional<double> LatencyOf(const OperatingPoint& point);

// The busy points of a history, in order of load.
std::vector<Step> StepsOf(std::span<const OperatingPoint> points);

// Of at least one value. Interpolates between neighbours.
double QuantileOf(std::vector<double> values, double share);

// Over the steps for which `read` has a value.
template <typename Read>
std::optional<double> MedianOver(std::span<const Step> steps, Read read) {
  std::vector<double> values;
  values.reserve(steps.size());
  for (const Step& step : steps) {
    if (const std::optional<double> value = read(step)) values.push_back(*value);
  }
  if (values.empty()) return std::nullopt;
  return QuantileOf(std::move(values), 0.5);
}

}  // namespace gpuplan::capacity
