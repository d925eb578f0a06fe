#pragma once

#include <string>
#include <vector>

#include "analysis/waste/waste.h"

namespace gpuplan {

std::vector<Finding> WasteFindings(const Waste& waste);

// Keep annotations that keep nothing.
std::vector<Finding> AnnotationFindings(const std::string& cluster, const std::vector<Holding>& holdings,
                                        const GpuFilter& filter);

}  // namespace gpuplan
