#pragma once

#include <vector>

#include "analysis/forecast/forecast.h"

namespace gpuplan {

// The pools at `watch` or worse, then what the linear figures leave out.
std::vector<Finding> FindRisks(const Forecast& forecast);

}  // namespace gpuplan
