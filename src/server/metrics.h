#pragma once

#include <map>
#include <string>

#include "commands/service/service.h"

namespace gpuplan {

// In Prometheus's text format. A figure that is unknown has no series.
std::string FleetMetrics(Service& service);
std::string OwnMetrics(const ServiceStatus& status, const std::map<unsigned, uint64_t>& replies_by_status);

}  // namespace gpuplan
