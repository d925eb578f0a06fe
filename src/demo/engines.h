#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "demo/cluster.h"
#include "formats/metrics/raw_series.h"

namespace gpuplan::demo {

// The requests per second of one of its pods, when the sample data ends.
double RateNow(const Service& service);

// The samples in (from, to] of one of vLLM's or Triton's metrics.
std::vector<RawSeries> ScrapeEngines(const SampleCluster& cluster, std::string_view metric, Time from,
                                     Time to);

}  // namespace gpuplan::demo
