#pragma once

#include <memory>
#include <vector>

#include "model/fleet.h"
#include "model/inputs.h"

namespace gpuplan {

// One cluster as an analysis gets it: what was read, its join, and its history.
struct ClusterView {
  const ClusterInputs& inputs;
  const Cluster& cluster;
  std::shared_ptr<History> history;  // For what is too long to hold, or depends on what was found.
  std::vector<Stretch> past;         // What the command asked for in advance.
};

}  // namespace gpuplan
