#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "model/history.h"
#include "model/labels.h"

// What the labels of each exporter's series mean.
namespace gpuplan {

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
