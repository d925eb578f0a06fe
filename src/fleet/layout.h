#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/fleet.h"
#include "model/objects.h"

namespace gpuplan {

// Like devices that a node offers to pods under one resource name.
struct Offer {
  std::string resource;
  std::string profile;  // Empty for whole GPUs.
  GpuType sharing = GpuType::kFull;
  int64_t replicas = 1;  // Schedulable units per device.
  int64_t devices = 0;
  int64_t unhealthy = 0;
  std::optional<double> memory_mib;
  std::optional<GpuTotals> totals;  // Where they stand in for pods and telemetry.
};

// What a Node object says about its GPUs, whichever stack wrote it.
struct NodeLayout {
  std::string model;
  std::optional<double> memory_mib;
  std::optional<int64_t> gpus;  // Physical. Empty if the node does not tell.
  bool gpus_estimated = false;  // Worked out from slices or units, so telemetry knows better.
  int64_t mig_gpus = 0;
  int64_t lost_gpus = 0;  // Labelled, but missing from the capacity.
  std::vector<Offer> offers;
  std::vector<DeclaredGpu> declared;
};

// Empty for a node with no sign of a GPU.
std::optional<NodeLayout> DescribeNode(const Node& node);

// Whether pods get devices through this resource, as opposed to a share of their memory or cores.
bool IsGpuResource(std::string_view name);
bool RequestsGpus(const Resources& requests);
// By request, claim or annotation.
bool UsesGpus(const Pod& pod);

}  // namespace gpuplan
