#pragma once

#include <span>

#include "sched/placement/filter.h"

namespace gpuplan {

// The host that kube-scheduler's default scores put first. It breaks ties at random; this takes the first.
HostId BestHost(const Filter& filter, std::span<const HostId> feasible, Hosts& hosts);

}  // namespace gpuplan
