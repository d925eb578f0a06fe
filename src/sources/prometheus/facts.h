#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/history.h"
#include "model/label_scheme.h"
#include "sources/prometheus/query_engine.h"

namespace gpuplan {

// What kube-state-metrics recorded of one cluster.
Result<std::vector<FactSeries>> QueryFacts(QueryEngine& engine, const std::optional<Selector>& cluster,
                                           Fact fact, const Range& range, const Wanted& wanted);

// A matcher for a hint, or nothing if there is none or a URL might not hold it.
std::string HintMatcher(std::string_view label, const std::vector<std::string>& patterns);

}  // namespace gpuplan
