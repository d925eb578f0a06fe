#pragma once

#include <span>
#include <vector>

#include "sched/placement/filter.h"
#include "sched/volcano/amounts.h"

namespace gpuplan::volcano {

// From the best, by the plugins nodeorder and binpack. Volcano draws lots among equals; this keeps their
// order.
std::vector<HostId> RankHosts(const Config& config, const Filter& filter, std::span<const HostId> some,
                              Hosts& hosts);

// How full they would be with so much more, from 0 to 1, in the resources that have a weight. 0 if it is too
// much.
double Fullness(const Amounts& weights, const Amounts& more, std::span<const HostId> some,
                const Hosts& hosts);

}  // namespace gpuplan::volcano
