#pragma once

#include <span>

#include "sched/placement/filter.h"

namespace gpuplan {

// For each host, the weighted scores of taints, affinities and spreading: all but those of resources.
std::vector<int64_t> PreferenceScores(const Filter& filter, std::span<const HostId> feasible,
                                      const Hosts& hosts);

// The host that kube-scheduler's default scores put first. It breaks ties at random; this takes the first.
HostId BestHost(const Filter& filter, std::span<const HostId> feasible, Hosts& hosts);

}  // namespace gpuplan
