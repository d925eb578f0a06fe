#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "formats/json/view.h"
#include "model/workload_rule.h"

namespace gpuplan {

// The configuration's `workloads`. Relative paths are under `folder`.
Result<std::vector<WorkloadRule>> ReadWorkloadRules(JsonView list, const std::string& folder);

// These are also the values of flags.
Result<double> ParseGrowth(std::string_view text);
Result<double> ParseRequestRate(std::string_view text);
Result<double> ParsePositiveRate(std::string_view text);
// `which` is request, firstToken or interToken; a flag spells them first-token and inter-token.
Status SetLatencyTarget(std::string_view which, std::string_view text, LatencyTarget& target);

}  // namespace gpuplan
