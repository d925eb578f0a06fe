#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "model/history.h"
#include "model/label_scheme.h"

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

// One for each exporter that these series, whose labels include __name__, come from.
std::vector<LabelScheme> DescribeLabels(const std::vector<Labels>& series);

// Parts of the names of the pods that export GPU metrics.
std::span<const std::string_view> ExporterNames();

}  // namespace gpuplan
