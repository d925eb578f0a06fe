#pragma once

#include <vector>

#include "sources/cluster_source.h"

namespace gpuplan {

// Decides which clusters there are and where each is read from. Files are read, and only DCE is contacted.
Result<std::vector<ClusterSource>> ChooseSources(const SourceOptions& options, const Settings& settings,
                                                 const Needs& needs);

// An empty name stands for all.
Status CheckClusterName(std::string_view name, const std::vector<std::string>& clusters);

}  // namespace gpuplan
