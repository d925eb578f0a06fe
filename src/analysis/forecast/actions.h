#pragma once

#include <vector>

#include "analysis/forecast/forecast.h"

namespace gpuplan {

// Applies the recommendation table to each pool at `watch` or worse. An action is sized by applying it to a
// copy of the loads and projecting again, and it reports the growth that the copy then takes.
std::vector<Action> RecommendActions(const Forecast& forecast);

}  // namespace gpuplan
