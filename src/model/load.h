#pragma once

#include <optional>

#include "base/time.h"

// Measured load, in time and against its effects.
namespace gpuplan {

struct LoadSample {
  Time time;
  double value = 0;
};

// One replica at one level of load: a step of its history, or a row of a load test. All but the rate are
// means.
struct OperatingPoint {
  double rate = 0;  // Completed requests per second.
  std::optional<double> running;
  std::optional<double> waiting;
  std::optional<double> kv_use;  // From 0 to 1.
  std::optional<double> latency_seconds;
  std::optional<double> first_token_seconds;
  std::optional<double> inter_token_seconds;
  std::optional<double> input_tokens;  // Of one request.
  std::optional<double> output_tokens;
};

// Bounds on the mean latencies. Each is optional.
struct LatencyTarget {
  std::optional<double> latency_seconds;
  std::optional<double> first_token_seconds;
  std::optional<double> inter_token_seconds;

  [[nodiscard]] bool IsSet() const { return latency_seconds || first_token_seconds || inter_token_seconds; }
};

}  // namespace gpuplan
