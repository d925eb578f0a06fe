#pragma once

#include "model/inputs.h"
#include "sources/options.h"

namespace gpuplan {

// Reads every cluster, side by side. One that cannot be read becomes a note, unless none can.
Result<Inputs> LoadInputs(const SourceOptions& options, const Settings& settings, const Needs& needs);

Error NoClusterRead(const std::vector<UnreadCluster>& unread);

// Whether the flags name clusters that could be read, without reading any.
Status CheckSources(const SourceOptions& options, const Settings& settings);

}  // namespace gpuplan
