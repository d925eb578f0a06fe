#pragma once

#include "sources/cluster_source.h"
#include "sources/dce/login.h"

namespace gpuplan {

// Reads one cluster's nodes with their GPU totals, from Insight's kpanda_gpu_* rules or else the node APIs,
// and with `needs.demand` its GPU workloads, HPAs and quotas. Insight becomes its store of history.
Status ReadDceCluster(const DceLogin& login, const Needs& needs, Time clock, ClusterSource& source);

}  // namespace gpuplan
