#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "fleet/layout.h"

// What all device plugins have in common: a resource whose capacity is devices times replicas.
namespace gpuplan {

struct PluginResource {
  std::string name;
  int64_t capacity = 0;
  int64_t allocatable = 0;

  static PluginResource Of(const Node& node, std::string_view name);

  // The GPU resources of one vendor that the node has any of.
  static std::vector<PluginResource> AllUnder(const Node& node, std::string_view prefix);

  // Capacity that is not allocatable is taken to be unhealthy.
  [[nodiscard]] Offer AsOffer(GpuType sharing, int64_t replicas) const;
};

// A label that holds a count. Empty if it is absent, negative or not a number.
std::optional<int64_t> CountLabel(const Node& node, std::string_view key);
std::optional<double> MemoryLabel(const Node& node, std::string_view key);

// The fewest GPUs that can hold the slices on offer.
int64_t FewestMigGpus(const NodeLayout& layout);

// For a node whose GPUs are all cut into the one profile on offer, and whose labels count slices.
void CountGpusFromSlices(NodeLayout& layout);

}  // namespace gpuplan
