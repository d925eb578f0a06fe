#pragma once

#include "model/fleet.h"
#include "model/inputs.h"
#include "model/message.h"
#include "model/settings.h"

namespace gpuplan {

// Joins one cluster's objects and latest readings. Nodes decide what exists and Pods what is held; where
// either was not listed, telemetry stands in, and `notes` says so.
Cluster JoinCluster(const ClusterInputs& inputs, const Settings& settings, std::optional<Time> clock,
                    Notes& notes);

}  // namespace gpuplan
