#pragma once

#include <string>
#include <vector>

#include "analysis/filter.h"
#include "model/cluster_view.h"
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

}  // namespace gpuplan
