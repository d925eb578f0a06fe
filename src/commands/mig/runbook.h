#pragma once

#include <string>
#include <vector>

#include "analysis/mig/plan.h"
#include "formats/gpu_operator.h"

namespace gpuplan::mig {

// A cluster's plan as manifests and kubectl commands. Applying the manifests changes no node: a label does,
// at once, so it is set only after the drain.
struct Runbook {
  struct NodeSteps {
    Labels labels;
    std::vector<std::string> commands;
  };

  ClusterPlan plan;
  Json::Array manifests;
  std::string operator_patch;        // Empty if no node gets another layout.
  std::vector<NodeSteps> nodes;      // By drain.
  std::vector<std::string> patches;  // By resize. Empty where it has to be done by hand.
};

Runbook WriteRunbook(ClusterPlan plan, const std::string& operator_namespace);

SlicesByProfile CountSlices(const CutGpu& gpu);

}  // namespace gpuplan::mig
