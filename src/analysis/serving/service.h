#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "analysis/capacity/estimate.h"
#include "analysis/trend/trend.h"
#include "analysis/waste/holdings.h"
#include "model/change.h"
#include "model/confidence.h"
#include "model/workload_rule.h"
#include "sched/live_jobs.h"

// The forecast that knows the workloads. docs/forecast.md describes it.
namespace gpuplan::serving {

// Why a workload has its role.
enum class Basis { kConfiguration, kOwnerKind, kRequestMetrics, kAutoscaler, kModelServer, kManifest, kNone };
constexpr auto NamesOf(Basis) {
  return std::array{"configuration", "owner-kind", "request-metrics", "autoscaler", "model-server",
                    "manifest",      "none"};
}

// What its engine or proxy reported in the window.
struct Traffic {
  Engine engine = Engine::kVllm;
  std::vector<LoadSample> demand;      // Requests per second, served or not.
  std::optional<double> demand_now;    // In the last step.
  std::vector<OperatingPoint> points;  // Of the mean replica in each step.
  std::optional<OperatingPoint> now;   // Its rate is 0 if there is only one scrape.
  std::optional<double> most_running;
  std::string stage;
  bool is_partial = false;  // Some of its replicas have no series.

  // The highest sums over its replicas.
  std::optional<double> peak_kv_use;
  std::optional<double> peak_running;
};

// The utilization of its GPUs, in replicas that are busy all the time.
struct Activity {
  std::vector<LoadSample> busy;
  std::optional<double> busy_now;
  bool is_guessed = false;  // No input says which of a node's GPUs are its own.

  [[nodiscard]] std::optional<double> Peak() const;
};

// From the best evidence to the weakest.
enum class Evidence {
  kStated,
  kLoadTest,
  kAutoscalerTarget,
  kHistory,
  kQueue,
  kKvCache,
  kUtilization,
  kManifest
};
constexpr auto NamesOf(Evidence) {
  return std::array{"stated", "load-test", "autoscaler-target", "history",
                    "queue",  "kv-cache",  "utilization",       "manifest"};
}

// How many replicas its peak fills, by the cautious, the likely and the hopeful capacity.
struct Sizing {
  Evidence evidence = Evidence::kUtilization;
  double load = 0;
  double likely_load = 0;
  double least_load = 0;
  std::optional<double> capacity;  // The cautious one, in requests per second.
  std::optional<CapacityEstimate::Limit> limit;
  Confidence confidence = Confidence::kLow;
};

enum class Scaler { kNone, kHpa, kKeda, kKnative, kConfigured };
constexpr auto NamesOf(Scaler) { return std::array{"none", "hpa", "keda", "knative", "configured"}; }

// Where its load is heading, in requests per second or else in busy replicas.
struct Horizon {
  std::vector<LoadSample> past;
  bool is_rate = false;
  double recent_peak = 0;  // Of the last day, in the same steps.
  LoadOutlook outlook;
};

// The pods under one thing that scales, or under one top owner.
struct Service {
  size_t site = 0;
  std::string ns;
  std::string name;                 // Kind/name
  std::vector<std::string> owners;  // Of its first pod, nearest first.
  std::string model;
  std::string pool;
  Role role = Role::kOther;
  Basis basis = Basis::kNone;
  WorkloadRule stated;  // All the rules that match it, as one.

  std::vector<const Pod*> pods;
  std::vector<const Holding*> holdings;
  int64_t pods_per_replica = 1;
  double units_per_replica = 0;
  int64_t replicas = 0;  // Those that wait for nodes too.
  int64_t running = 0;
  int64_t surplus = 0;              // Beyond those, for a rollout.
  int64_t holding = 0;              // Those that have GPUs, whether they stay or not.
  int64_t declared_replicas = 0;    // That it is to have whatever its load, if that is more.
  std::vector<Time> serving_since;  // Of each that serves, in order.
  int64_t broken = 0;  // They hold their GPUs, and have long been not ready or are on a node that is down.

  Scaler scaler = Scaler::kNone;
  Autoscaler autoscaler;
  RolloutStrategy rollout;
  std::optional<Job> replica;  // What one more would be. Empty if the twin cannot place one.
  bool is_launch = false;

  bool is_chosen = true;  // By the filters. The others still compete for GPUs.

  std::optional<Traffic> traffic;
  Activity activity;
  std::optional<double> peak_rate;
  std::optional<Sizing> sizing;  // Empty if nothing measures it.
  double asked_replicas = 0;     // By its autoscaler's metrics, at the peak. 0 if they do not tell.
  bool scales_late = false;      // Its replicas are full before its metrics reach their targets.
  bool lacks_latency = false;    // For a bound of its latency target.
  double growth = 0;

  double pace = 0;  // Its growth, over that of the service which grows most.
  std::optional<Horizon> horizon;
  bool lacks_trend = false;  // It has too little history for the horizon, and so is not judged.

  // Its sizing, or one of no load.
  [[nodiscard]] const Sizing& Sized() const;
  [[nodiscard]] bool Serves() const { return role == Role::kServing; }
  [[nodiscard]] bool Scales() const { return scaler != Scaler::kNone && !autoscaler.is_paused; }
  [[nodiscard]] bool CanBeResized() const { return Serves() && sizing && replica && Kind() != "Pod"; }
  [[nodiscard]] double UnitsPerPod() const {
    return units_per_replica / static_cast<double>(pods_per_replica);
  }
  [[nodiscard]] std::string Text() const { return ns + "/" + name; }
  [[nodiscard]] std::string ShortText() const { return ns + name.substr(Kind().size()); }
  [[nodiscard]] std::string GpuModel() const { return pool.substr(0, pool.find('/')); }
  [[nodiscard]] std::string_view Kind() const { return std::string_view(name).substr(0, name.find('/')); }
  [[nodiscard]] bool HasStandingQueue() const;
  // In the window. Such a service is not ended for a quiet night.
  [[nodiscard]] bool HadLoad(double idle_below) const {
    return Serves() && (peak_rate > 0.0 || activity.Peak() >= idle_below);
  }
  // Prefill and decode servers both see each request, and neither answers it alone.
  [[nodiscard]] bool IsStage(std::string_view stage) const;
};

// GPUs that pods share, with no part of the compute set aside for any.
struct SharedPool {
  double nodes = 0;
  double devices = 0;
  double busy = 0;
};

// A cluster whose workloads are known. Services point into it.
struct Site {
  const ClusterView* view = nullptr;
  std::vector<Holding> holdings;
  Objects setup;
  std::vector<LiveJob> jobs;

  size_t first = 0;  // Of its services.
  size_t count = 0;
  NameMap<SharedPool> shared_pools;
  bool is_lost = false;
  bool loses_zone = false;
  std::vector<std::string> lost_nodes;

  Confidence confidence = Confidence::kHigh;  // The most that the twin's caveats leave.

  [[nodiscard]] const std::string& Name() const { return view->inputs.name; }
  [[nodiscard]] const Objects& Live() const { return view->inputs.objects; }
};

std::optional<LoadSample> PeakOf(const std::vector<LoadSample>& samples);

}  // namespace gpuplan::serving
