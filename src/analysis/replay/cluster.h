#pragma once

#include <string>
#include <vector>

#include "model/cluster_view.h"
#include "model/trace.h"
#include "sched/replay/run.h"

// A cluster's own nodes and quotas, as a replay takes them.
namespace gpuplan::replay {

enum class Room {
  kAll,
  kBesideOtherWork,  // Less what is held now by work that is no job, such as serving and notebooks.
};

// Those with whole GPUs, less what DaemonSets take of them.
std::vector<TraceNode> NodesOf(const Objects& objects, const Cluster& cluster, Room room);
// Such a node is replayed all the same.
bool IsOutOfService(const Node& node);
int64_t SharedGpusIn(const Cluster& cluster);
// What pods ask for to get a whole GPU.
std::string GpuResourceOf(const Cluster& cluster);

// Kueue's queues, else Volcano's, else the ResourceQuotas on GPUs, else none.
Regime RegimeOf(std::string name, const Objects& objects, std::string_view resource);

}  // namespace gpuplan::replay
