#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/enum_names.h"
#include "model/metadata.h"

namespace gpuplan {

// One metric of an HPA, or one trigger of a ScaledObject.
struct ScalingMetric {
  // What it measures, going by its name or query.
  enum class Kind { kOther, kRequestRate, kGpuUtilization, kQueue, kLatency, kCpu, kMemory };

  Kind kind = Kind::kOther;
  std::string name;
  double target = 0;              // For one replica.
  std::optional<double> current;  // Likewise.
};
constexpr auto NamesOf(ScalingMetric::Kind) {
  return std::array{"other", "request-rate", "gpu-utilization", "queue", "latency", "cpu", "memory"};
}

constexpr double kUsualScalingTolerance = 0.1;

// A HorizontalPodAutoscaler, or KEDA's ScaledObject.
struct Autoscaler {
  Metadata meta;
  OwnerRef target;
  int64_t min_replicas = 1;
  int64_t max_replicas = 0;
  std::optional<int64_t> current_replicas;
  std::vector<ScalingMetric> metrics;
  double tolerance = kUsualScalingTolerance;  // It adds nothing until a metric is this far above its target.
  bool is_paused = false;                     // It adds nothing at all.
};

// On a Knative pod, in both its spellings.
inline constexpr std::array kMaxScaleAnnotations = {"autoscaling.knative.dev/max-scale",
                                                    "autoscaling.knative.dev/maxScale"};

// How a controller replaces its pods. Each amount is a count or a percentage, as it was written.
struct RolloutStrategy {
  std::string max_surge;
  std::string max_unavailable;
};

}  // namespace gpuplan
