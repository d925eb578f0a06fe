#pragma once

#include <string>
#include <vector>

#include "analysis/filter.h"
#include "model/inputs.h"
#include "model/settings.h"

namespace gpuplan {

struct WasteRequest {
  Settings settings;
  GpuFilter filter;
  Time clock;
  Interval window;
  std::vector<Time> cuts;  // Of the timeline, from the window's start to its end.
  bool spread = false;     // Holders pay for the hours that no one held.
};

// One cluster, as it was read and joined.
struct ClusterView {
  const ClusterInputs& inputs;
  const Cluster& cluster;
};

}  // namespace gpuplan
