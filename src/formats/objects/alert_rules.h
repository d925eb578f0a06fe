#pragma once

#include <vector>

#include "formats/json/view.h"
#include "model/scheduling.h"

namespace gpuplan {

// The alerts in the `groups` of a PrometheusRule, or of Prometheus's own list of rules.
std::vector<KnownAlert> DecodeAlertRules(JsonView groups);

}  // namespace gpuplan
