#pragma once

#include <vector>

#include "fleet/grants.h"
#include "model/objects.h"

namespace gpuplan {

// What ResourceSlices and ResourceClaims say about one node.
struct DraNode {
  std::vector<DeclaredGpu> gpus;
  std::vector<Assignment> assignments;
};

NameMap<DraNode> DescribeDraNodes(const Objects& objects);

}  // namespace gpuplan
