#pragma once

#include <string>
#include <vector>

#include "model/settings.h"
#include "sources/prometheus/api.h"

namespace gpuplan {

// Refuses settings that contradict each other.
Status CheckPrometheusSettings(const PrometheusSettings& settings);

// The store at `settings.url`. Nothing is sent yet.
Result<PrometheusAddress> AddressOfNamedStore(const PrometheusSettings& settings, Duration timeout);

std::vector<std::string> TenantHeaders(const PrometheusSettings& settings);

}  // namespace gpuplan
