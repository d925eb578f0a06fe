#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/replay/stage.h"
#include "model/finding.h"
#include "sched/replay/fill.h"
#include "sched/replay/run.h"

// What a replay or a fill comes to, for each policy and tenant.
namespace gpuplan::replay {

struct Waits {
  int64_t waited = 0;  // The jobs that did at all.
  double total = 0;    // These are seconds.
  double mean = 0;
  double p95 = 0;
  double worst = 0;
};
// Empty for none.
std::optional<Waits> WaitsOf(std::vector<Duration> waits);

// Of one tenant, or of all.
struct Figures {
  std::string tenant;
  int64_t jobs = 0;
  int64_t not_admitted = 0;
  int64_t without_room = 0;
  std::string first_unstarted;
  std::optional<Waits> waits;  // Of those that finished.
  double gpu_hours = 0;        // Of the runs that finished.
  double lost_gpu_hours = 0;
  int64_t preemptions = 0;
  std::optional<double> allocation;
  std::optional<double> slowdown;  // The mean of (wait + duration) / duration.
  std::optional<double> peak_gpus;
  double peak_demand_gpus = 0;  // Had nothing waited.
  std::optional<double> racks;  // For each job on several nodes.
  std::optional<double> in_one_rack;

  [[nodiscard]] int64_t Unstarted() const { return not_admitted + without_room; }
};

struct PolicyResult {
  std::string name;
  std::string regime;
  Regime::Kind kind = Regime::Kind::kNone;
  std::optional<Policy> policy;  // Empty without nodes, and under Volcano, which has its own.
  Figures all;
  std::vector<Figures> tenants;
  std::optional<double> capacity;
  std::optional<double> fragmentation;

  // Of a replay.
  std::optional<double> fairness;
  int64_t deadlocks = 0;
  double partial_gpu_hours = 0;
  Interval span;
  Timeline timeline;

  // Of a fill.
  std::vector<double> allocations;  // By seed.
  std::vector<Filled::Level> curve;
};

// Each regime with each policy, side by side.
std::vector<PolicyResult> Compare(const Stage& stage, const std::vector<Regime>& regimes,
                                  const std::vector<Policy>& policies);

Result<std::vector<PolicyResult>> CompareFills(const Stage& stage, const std::vector<Policy>& policies,
                                               double share, size_t seeds);

// With several regimes, the first is what there is today, and the others are judged against it.
std::vector<Finding> FindReplayFaults(const std::vector<PolicyResult>& results);

}  // namespace gpuplan::replay
