#pragma once

#include <string>

#include "model/objects.h"
#include "model/snapshot.h"

namespace gpuplan::demo {

// What `aicr snapshot` would record on the largest node of one of the sample clusters.
aicr::Snapshot SampleSnapshot(const std::string& cluster, const Objects& objects);

}  // namespace gpuplan::demo
