#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "model/history.h"

// What exporters call each signal.
namespace gpuplan {

enum class Exporter { kDcgm, kNvidiaSmi, kAmd, kHami, kHamiHost, kGke, kAscend };

struct GpuMetric {
  std::string_view name;
  Signal signal;
  Exporter exporter = Exporter::kDcgm;
  double scale = 1;

  // The signal's value. Empty for the sentinels that mean "blank" or "not supported".
  [[nodiscard]] std::optional<double> Convert(double raw) const;
};

std::span<const GpuMetric> GpuMetrics();
// AMD's are found under any prefix.
const GpuMetric* FindGpuMetric(std::string_view name);

// A counter of requests, restricted to the series whose `label` contains `part`.
struct RequestCounter {
  std::string_view name;
  std::string_view label;
  std::string_view part;
};

// In the order in which they are tried.
std::span<const RequestCounter> RequestCounters();

}  // namespace gpuplan
