#pragma once

#include <vector>

#include "model/fleet.h"
#include "model/objects.h"

namespace gpuplan {

// Checks the holders that telemetry names on one node's GPUs against the Pods, then fills the remaining
// devices in order with the node's other GPU pods. Returns the pods for which the node has no device.
std::vector<const Pod*> PlaceHolders(const Objects& objects, const std::vector<const Pod*>& pods_on_node,
                                     std::vector<Gpu>& gpus);

}  // namespace gpuplan
