#pragma once

#include <optional>

#include "analysis/queues/standing.h"

namespace gpuplan {

constexpr std::chrono::days kRecentWaits{14};

// Of the jobs still in the cluster that started lately, from the same queue or for the same resource, and
// with from half to twice as many GPUs.
struct Waits {
  int64_t count = 0;
  std::optional<Duration> median;
  std::optional<Duration> p90;
  int64_t still_waiting = 0;  // Similar jobs that have not started, and so are not in the figures.
};

Waits RecentWaits(const Party& party, const Standing& standing, const Scene& scene);

}  // namespace gpuplan
