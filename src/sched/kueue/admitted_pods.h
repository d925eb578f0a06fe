#pragma once

#include <vector>

#include "sched/placement/placer.h"

namespace gpuplan::kueue {

// The pods that a job makes once it is admitted. Kueue gives them their flavors' labels and tolerations.
std::vector<Batch> PodsOf(const Workload& workload, const Admission& admission, const Objects& objects);

}  // namespace gpuplan::kueue
