#pragma once

#include <vector>

#include "sources/cluster_source.h"

namespace gpuplan {

// Reads all that -f names, and adds the clusters that it makes.
Status AddFileClusters(const SourceOptions& options, Detail detail, std::vector<ClusterSource>& sources);

}  // namespace gpuplan
