#pragma once

#include <vector>

#include "analysis/serving/request.h"
#include "analysis/serving/world.h"

namespace gpuplan::serving {

// The clusters whose workloads are known, with each workload's role, load and growth. It has no site if there
// is none.
Result<World> SurveyWorkloads(const std::vector<ClusterView>& clusters, const Settings& settings,
                              std::optional<Time> clock, const Request& request, std::vector<Note>& notes);

}  // namespace gpuplan::serving
