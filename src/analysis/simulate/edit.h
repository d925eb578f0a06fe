#pragma once

#include <string>
#include <vector>

#include "base/result.h"
#include "model/change.h"

namespace gpuplan {

// Each replaces the object of its name. What only the cluster writes, such as a node's capacity, is kept.
void ApplyManifests(const Objects& manifests, Objects& setup);

// With every node up, uncordoned and free of faults, since those states pass.
Objects InGoodOrder(Objects setup);
// Likewise for one node.
Objects WithNodeInOrder(Objects setup, const std::string& name);

struct Edited {
  Objects setup;
  std::vector<std::string> drained;
  std::vector<std::string> pruned;
  std::vector<QuotaFigure> quotas;
};

// It fails if the change names a node or pool that is not there. An added node loses what the DaemonSets
// of `live` take of its model.
Result<Edited> Edit(Objects setup, const Change& change, const Objects& live);

}  // namespace gpuplan
