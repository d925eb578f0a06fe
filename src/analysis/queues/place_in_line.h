#pragma once

#include <map>
#include <vector>

#include "analysis/queues/scene.h"

namespace gpuplan {

// The jobs that wait for admission in each ClusterQueue, in the order in which Kueue takes them. A workload
// that it has parked keeps its place here.
NameMap<std::vector<size_t>> LinesOf(const Twin& twin);

// The jobs that lack pods in each of Volcano's queues, in the order in which it tries them.
NameMap<std::vector<size_t>> VolcanoLinesOf(const Twin& twin);

// The pods that wait for nodes, by the GPU resource that they ask for, in the scheduler's order.
NameMap<std::vector<size_t>> PendingLinesOf(const Twin& twin);

}  // namespace gpuplan
