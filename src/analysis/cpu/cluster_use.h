#pragma once

#include <vector>

#include "analysis/cpu/consumer.h"
#include "model/cluster_view.h"
#include "model/settings.h"

namespace gpuplan::cpu {

// The range over which CPU use is read. It ends on a minute, so that answers can be kept.
Range UseRange(Duration window, Time clock);

// The workloads of a cluster, with their CPU metrics and their GPUs. One without CPU metrics has no cores.
std::vector<Consumer> ConsumersOfCluster(const ClusterView& view, const Scope& scope,
                                         const Settings& settings, const Range& range, Notes& notes);

// Gives a consumer that is known from profiles the metrics and GPUs of its workload, found by pod or by name.
void Link(Consumer& consumer, const std::vector<Consumer>& workloads, Notes& notes);

// The metrics, then whatever else is measured, as one sentence.
Message LimitsMessage(const CpuLimits& limits);

}  // namespace gpuplan::cpu
