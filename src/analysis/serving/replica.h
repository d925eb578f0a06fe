#pragma once

#include <span>

#include "analysis/serving/service.h"
#include "sched/pod_shape.h"

// What a service's next replica is like, for the twin.
namespace gpuplan::serving {

// Capacity was measured on one GPU model, so new replicas are kept off the others. What a sharing scheduler
// counts by itself, such as HAMi's memory, is left out. It labels the site's nodes for this.
void FitReplicasToSite(Site& site, std::span<Service> services, Notes& notes);

// The next one. A group that keeps a topology domain to itself gets a key of its own.
Job NumberedReplica(const Job& replica, int64_t number);

// Its first pod that asks for GPUs.
SharedShape GpuPodOf(const Job& replica, const Objects& setup);

// Whether it would take the pod, if it were empty and in order.
bool CouldHold(const Node& node, const PodShape& pod);

}  // namespace gpuplan::serving
