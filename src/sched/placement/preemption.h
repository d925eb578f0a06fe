#pragma once

#include <optional>
#include <span>
#include <vector>

#include "sched/placement/filter.h"

namespace gpuplan {

struct Clearing {
  HostId host = 0;
  std::vector<PodId> victims;  // The most important first.
};

// The node where kube-scheduler would evict pods of lower priority to make room. It changes nothing.
std::optional<Clearing> FindClearing(Filter& filter, std::span<const HostId> candidates, Hosts& hosts);

inline bool MayPreempt(const PodShape& pod, const Hosts& hosts) {
  return !pod.never_preempts && pod.priority > hosts.LowestPriority();
}

}  // namespace gpuplan
