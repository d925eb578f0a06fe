#pragma once

#include <span>

#include "analysis/serving/directory.h"

namespace gpuplan::serving {

// Gives each service what its engine reported over the range, and the model that it names.
Status ReadTraffic(const Site& site, const Directory& directory, const Range& range,
                   std::span<Service> services, Notes& notes);

// Only the requests per second of each service. Empty for one that has none.
Result<std::vector<std::vector<LoadSample>>> ReadRates(const Site& site, const Directory& directory,
                                                       const Range& range, std::span<const Service> services);

}  // namespace gpuplan::serving
