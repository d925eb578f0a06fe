#pragma once

#include <vector>

#include "model/message.h"
#include "model/objects.h"

namespace gpuplan::kueue {

// The Workloads that Kueue would make of a job, named after it: none if it does not manage the job, and one
// for each pod of a Deployment. It fails if a priority class is missing.
tl::expected<std::vector<Workload>, Message> WorkloadsFor(const Job& job, const Objects& objects);

// As it is when it has just been created.
Workload AsNew(Workload workload);

// With the requests that Kueue fills in before it counts them.
Workload WithDefaultRequests(Workload workload, const Objects& objects);

}  // namespace gpuplan::kueue
