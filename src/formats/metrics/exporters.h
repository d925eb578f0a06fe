#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "model/history.h"
#include "model/labels.h"

// What exporters call each signal, and what their labels mean.
namespace gpuplan {

struct GpuMetric {
  std::string_view name;
  Signal signal;
  double scale = 1;

  // The signal's value. Empty for the sentinels that mean "blank" or "not supported".
  [[nodiscard]] std::optional<double> Convert(double raw) const;
};

std::span<const GpuMetric> GpuMetrics();
const GpuMetric* FindGpuMetric(std::string_view name);

// A counter of requests, restricted to the series whose `label` contains `part`.
struct RequestCounter {
  std::string_view name;
  std::string_view label;
  std::string_view part;
};

// In the order in which they are tried.
std::span<const RequestCounter> RequestCounters();

// The labels that DecodeSubject reads. Series that agree on them are copies.
std::span<const std::string_view> SubjectLabels();

// Whether the label describes a GPU, its holder or its exporter, and so cannot be the one that names a
// cluster.
bool IsExporterLabel(std::string_view label);

// The labels that tell the replicas of a highly available Prometheus apart.
std::span<const std::string_view> ReplicaLabels();
Labels WithoutReplicaLabels(const Labels& labels);

// Empty for a series that is not about a GPU, such as an NVLink's.
std::optional<Subject> DecodeSubject(std::string_view metric, const Labels& labels);

}  // namespace gpuplan
