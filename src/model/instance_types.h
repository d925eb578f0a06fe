#pragma once

#include <vector>

#include "model/objects.h"

namespace gpuplan {

constexpr std::string_view kInstanceTypeLabel = "node.kubernetes.io/instance-type";

// A node of each of AWS's current NVIDIA instance types, with the labels that Karpenter gives it. What is
// allocatable of its CPU and memory is an estimate.
const std::vector<Node>& AwsGpuInstances();

}  // namespace gpuplan
