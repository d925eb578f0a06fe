#pragma once

#include <vector>

#include "fleet/layout.h"
#include "model/fleet.h"

namespace gpuplan {

// Makes `gpus`, which telemetry reported for a node, into the GPUs that the node says it has: adds those that
// were not reported, cuts them into slices, and gives each device its resource. Returns the reported GPUs
// that the node does not account for.
std::vector<Gpu> FitToLayout(const NodeLayout& layout, std::vector<Gpu>& gpus);

// With no Node to say otherwise, devices are taken to be offered under the device plugin's usual names.
void AssumeUsualResources(const std::vector<const Pod*>& pods, std::vector<Gpu>& gpus);

// Where a platform says only how many units are allocated, they are taken to be on the busiest devices.
void ApplyTotals(const NodeLayout& layout, std::vector<Gpu>& gpus);

// A node says how many of its devices are unhealthy, not which. Call this once holders are placed.
void MarkUnhealthy(const NodeLayout& layout, std::vector<Gpu>& gpus);

std::vector<Device*> DevicesOfferedAs(std::string_view resource, std::vector<Gpu>& gpus);

}  // namespace gpuplan
