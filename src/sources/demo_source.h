#pragma once

#include <vector>

#include "sources/cluster_source.h"

namespace gpuplan {

// The sample fleet. Its objects go through the reader of files, and its samples through the same reduction.
Result<std::vector<ClusterSource>> OpenDemo();

}  // namespace gpuplan
