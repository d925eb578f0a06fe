#pragma once

#include <string_view>
#include <vector>

#include "demo/cluster.h"
#include "formats/metrics/raw_series.h"

namespace gpuplan::demo {

// The samples of one of kube-state-metrics' metrics in (from, to].
std::vector<RawSeries> ScrapeObjects(const SampleCluster& cluster, std::string_view metric, Time from,
                                     Time to);

}  // namespace gpuplan::demo
