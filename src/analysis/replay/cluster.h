#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/cluster_view.h"
#include "model/trace.h"
#include "sched/replay/run.h"

// A cluster's own nodes, quotas and jobs, as a replay takes them.
namespace gpuplan::replay {

// Those with whole GPUs, less what DaemonSets take of them.
std::vector<TraceNode> NodesOf(const Objects& objects, const Cluster& cluster, Notes& notes);
// What pods ask for to get one of those GPUs.
std::string GpuResourceOf(const Cluster& cluster);

// The whole GPUs that are held now by work that is no job, such as serving and notebooks.
int64_t GpusHeldBesideJobs(const Cluster& cluster);

// Kueue's queues, else Volcano's, else the ResourceQuotas on GPUs, else none.
Regime RegimeOf(std::string name, const Objects& objects, std::string_view resource);

// The jobs that ran in the window: from Workloads, else from the jobs themselves, else from kube-state-metrics.
Trace HistoryOf(const ClusterView& view, const Interval& window, std::string_view team_label, Notes& notes);

}  // namespace gpuplan::replay
