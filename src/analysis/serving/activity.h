#pragma once

#include <span>
#include <vector>

#include "analysis/serving/directory.h"

namespace gpuplan::serving {

Result<std::vector<Stretch>> ReadActivity(History& history, const Range& range);

// For each service, over its own GPUs: now, and in the steps of `past`, which share one range.
std::vector<Activity> MeasureActivity(const Directory& directory, std::span<const Service> services,
                                      const std::vector<Stretch>& past);

}  // namespace gpuplan::serving
