#pragma once

#include <functional>

#include "demo/cluster.h"
#include "formats/json/json.h"

namespace gpuplan::demo {

// Calls `emit` with each of the cluster's objects, as the API server would return it.
void ForEachObject(const SampleCluster& cluster, const std::function<void(const Json&)>& emit);

}  // namespace gpuplan::demo
