#pragma once

#include <string>
#include <vector>

#include "model/load.h"
#include "model/message.h"
#include "sources/options.h"

namespace gpuplan {

// The sum of a query's series at each step. It needs only a store: a cluster is asked just to discover one.
Result<std::vector<LoadSample>> QueryLoad(const std::string& query, const Range& range,
                                          const SourceOptions& options, const Settings& settings,
                                          Notes& notes);

}  // namespace gpuplan
