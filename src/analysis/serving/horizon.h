#pragma once

#include <span>

#include "analysis/serving/directory.h"
#include "analysis/serving/request.h"

namespace gpuplan::serving {

// Sets each service's growth from its own trend: the upper bound of its next peak, over its last day's peak.
void ForecastGrowth(const Site& site, const Directory& directory, const Request& request, Time clock,
                    std::span<Service> services, Notes& notes);

// How long until its load passes its last day's peak by this much, by the forecast or by its upper bound.
// Empty if it does not within the horizon.
std::optional<Duration> TimeToGrowth(const Horizon& horizon, double growth, double TrendPoint::* figure,
                                     Time clock);

}  // namespace gpuplan::serving
