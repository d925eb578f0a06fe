#pragma once

#include "model/fleet.h"
#include "model/inputs.h"
#include "model/snapshot.h"

namespace gpuplan::aicr {

// A live or captured cluster in the shape of a snapshot, with each node's GPUs and with its quotas.
Snapshot SnapshotOfCluster(const ClusterInputs& inputs, const Cluster& cluster, std::optional<Time> clock);

}  // namespace gpuplan::aicr
