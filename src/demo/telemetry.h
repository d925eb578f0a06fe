#pragma once

#include <string_view>
#include <vector>

#include "demo/cluster.h"
#include "formats/metrics/raw_series.h"

namespace gpuplan::demo {

constexpr std::chrono::minutes kScrapeInterval{1};

uint64_t Tick(Time time);

// Traffic relative to now: it peaks at 17:00 UTC, is lower at weekends, and grows by 6% a week.
double Traffic(Time time);

std::vector<Time> ScrapeTimes(Time from, Time to);

// The name that the pod had then. Empty if there was none.
std::string PodAt(const SamplePod& pod, Time time);

// The samples of one metric in (from, to], as a Prometheus that scrapes dcgm-exporter would hold them.
std::vector<RawSeries> Scrape(const SampleCluster& cluster, std::string_view metric, Time from, Time to);

}  // namespace gpuplan::demo
