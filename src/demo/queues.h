#pragma once

#include <functional>

#include "demo/cluster.h"
#include "formats/json/json.h"

namespace gpuplan::demo {

// Kueue's objects, for a plan that has queues: its training services are admitted, and its backlog waits.
void ForEachQueueObject(const SampleCluster& cluster, const std::function<void(const Json&)>& emit);

}  // namespace gpuplan::demo
