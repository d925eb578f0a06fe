#pragma once

#include "model/objects.h"

namespace gpuplan {

// The pod's nodeSelector and required node affinity.
bool SelectsNode(const NodeConstraints& constraints, const Node& node);

// Whether it tolerates every taint that keeps pods off the node, leaving out those that mark a passing
// condition.
bool ToleratesNode(const NodeConstraints& constraints, const Node& node);

}  // namespace gpuplan
