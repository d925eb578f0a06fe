#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/serving/advice.h"

namespace gpuplan::serving {

// What the workload method adds to a pool's figures.
struct PoolVerdict {
  PoolHeadroom headroom;
  Headroom with_actions;
  std::optional<Projection> linear;     // Empty if that method cannot judge it.
  std::optional<Message> disagreement;  // Why that method says otherwise.
  int64_t launched_nodes = 0;
  std::optional<Duration> saturates_in;
  std::optional<Duration> likely_saturates_in;
};

struct Entry {
  Service service;  // Without what only the analysis needs.
  std::string cluster;
  std::optional<Prospect> prospect;

  [[nodiscard]] std::string Id() const { return cluster + "/" + service.Text(); }
};

// What a release does to the pools of its cluster.
struct Gain {
  struct Shift {
    std::string pool;
    std::optional<double> from;  // The growth at which it breaks. Empty if none does.
    std::optional<double> to;
  };

  std::vector<Shift> shifts;  // Of the pools that change, the tightest first.
  std::vector<About> eased;   // The workloads and pools whose risk falls.
};

// A forecast by either method. With the linear one alone, it has nothing but `forecast`.
struct Report {
  Forecast forecast;
  NameMap<PoolVerdict> verdicts;  // By the pool's full name.
  std::vector<Entry> entries;     // Moves point at these.
  std::vector<size_t> ranking;    // Of the chosen entries, those that break first coming first.
  Advice advice;
  std::optional<std::string> linear_first;  // The pool that tops the linear score.
  std::vector<Loss> losses;
  std::optional<Duration> horizon;
  std::string currency;
  std::vector<Gain> gains;  // Of the request's releases, in the clusters whose workloads are known.

  [[nodiscard]] bool KnowsWorkloads() const { return !verdicts.empty() || !losses.empty(); }
  [[nodiscard]] const PoolVerdict* VerdictOf(const PoolForecast& pool) const {
    return FindOrNull(verdicts, pool.FullName());
  }
  // The workload that breaks first in the pool. Null if none does.
  [[nodiscard]] const Entry* LimiterOf(const PoolForecast& pool) const;
  // Pools in which nothing serves need no figure, so they are no answer if others lack theirs.
  [[nodiscard]] bool IsJudged() const;
  [[nodiscard]] bool IsEachMeasured() const;
  // The worst of any pool, with the actions that are taken.
  [[nodiscard]] std::optional<Severity> RiskWithActions() const;
};

Result<Report> ForecastWorkloads(const std::vector<ClusterView>& clusters, const Settings& settings,
                                 std::optional<Time> clock, const Request& request);

}  // namespace gpuplan::serving
