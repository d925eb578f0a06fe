#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "analysis/filter.h"
#include "analysis/forecast/demand.h"
#include "analysis/forecast/linear.h"
#include "analysis/pool_census.h"
#include "model/cluster_view.h"
#include "model/confidence.h"
#include "model/finding.h"

namespace gpuplan {

// Figures that the user gives for a cluster. They replace measured ones.
struct SuppliedFigures {
  std::optional<double> qps;
  std::optional<double> qps_per_gpu;
  std::optional<double> utilization;
  std::optional<double> vram_used;
};

struct ForecastRequest {
  Scenario scenario;
  bool temporary = false;
  GpuFilter filter;                       // Only its models count: a pool is judged whole.
  NameMap<SuppliedFigures> supplied;      // By cluster. Those under "" are for all; their QPS is the total.
  std::vector<std::string> by_workloads;  // The clusters that the workload method judges.
};

// The figures without which a pool cannot be judged.
enum class Figure { kTotal, kAllocated, kUtilization };
constexpr auto NamesOf(Figure) { return std::array{"total", "allocated", "utilization"}; }

struct UtilizationStep {
  Time end;
  double mean = 0;
};

struct PoolForecast {
  PoolCensus census;
  PoolDemand demand;
  std::optional<double> allocated;  // Held and pending units.
  std::optional<int64_t> pending;   // Empty if no Pods were listed.
  std::optional<double> utilization;
  std::optional<double> vram_used;
  std::optional<double> vram_allocated;
  std::optional<double> qps;  // The cluster's, in proportion to the GPUs allocated in this pool.
  std::optional<double> qps_per_gpu;
  std::vector<std::string_view> supplied;
  std::vector<UtilizationStep> past;
  std::optional<UtilizationStep> peak;

  std::vector<Figure> missing;
  // These three hold only if nothing is missing.
  Load load;
  Projection projection;
  Confidence confidence = Confidence::kLow;
  bool by_workloads = false;  // Then the projection is that method's, but for its score.
  bool has_score = true;

  [[nodiscard]] bool Judged() const { return missing.empty(); }
  [[nodiscard]] bool IsLinear() const { return Judged() && !by_workloads; }
  [[nodiscard]] std::optional<double> Score() const {
    return (by_workloads ? has_score : Judged()) ? std::optional(projection.score) : std::nullopt;
  }
  [[nodiscard]] std::optional<double> ProjectedUtilization() const {
    return Judged() && utilization ? std::optional(projection.utilization) : std::nullopt;
  }

  [[nodiscard]] std::string FullName() const { return census.cluster + "/" + census.pool.name; }
  [[nodiscard]] double GpusPerUnit() const;
};

constexpr std::string_view kQpsOfWorkloads = "workloads";

struct ClusterForecast {
  std::string name;
  ClusterDemand demand;
  std::optional<double> qps;
  std::string qps_source;  // The query, kQpsOfWorkloads, or empty if it was supplied.
  std::optional<double> qps_per_gpu;
};

enum class ActionType { kRoute, kScale, kThrottle, kReconfigure };
constexpr auto NamesOf(ActionType) { return std::array{"route", "scale", "throttle", "reconfigure"}; }

enum class Urgency { kImmediate, kMonitor, kLater };
constexpr auto NamesOf(Urgency) { return std::array{"immediate", "monitor", "later"}; }

struct Action {
  ActionType type = ActionType::kScale;
  Urgency urgency = Urgency::kImmediate;
  size_t pool = 0;               // An index into Forecast::pools.
  std::optional<size_t> target;  // The pool that takes the traffic or gives up GPUs.
  std::optional<int64_t> units;  // Added to the pool.
  std::optional<double> share;   // Of its traffic, moved or shed.
  double absorbs_growth =
      0;  // The growth that is served once the action is taken, by both pools if there are two.
  Confidence confidence = Confidence::kLow;
  Message description;
};

struct Forecast {
  Scenario scenario;
  bool temporary = false;
  std::vector<ClusterForecast> clusters;
  std::vector<PoolForecast> pools;  // By rank; those that cannot be judged come last.
  std::vector<Action> actions;      // By their pool's rank, then in order of preference.
  std::vector<Finding> findings;
  std::vector<Note> notes;

  // The top-ranked pool, if anything can break it.
  [[nodiscard]] const PoolForecast* FirstBottleneck() const;
  // The pool that breaks at the least growth, which the score does not always put first.
  [[nodiscard]] const PoolForecast* Earliest() const;
  // The worst of any pool. Empty if none could be judged.
  [[nodiscard]] std::optional<Severity> Risk() const;
};

Forecast ForecastLinear(const std::vector<ClusterView>& clusters, const ForecastRequest& request);
// Its two halves: the ranked pools, then the actions and findings of those that the workload method leaves to
// it.
Forecast ProjectLinear(const std::vector<ClusterView>& clusters, const ForecastRequest& request);
void AdviseLinear(Forecast& forecast);

// Arguments that describe a judged pool, for any message about it.
Arguments PoolArguments(const PoolForecast& pool, const Scenario& scenario);

}  // namespace gpuplan
