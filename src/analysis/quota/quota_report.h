#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/queues/standing.h"

namespace gpuplan {

// What a queue has of one resource, in one flavor or in all.
struct FlavorShare {
  std::string flavor;
  int64_t nominal = 0;  // For a cohort, with all that is below it.
  int64_t own = 0;      // What its own object states.
  int64_t used = 0;
  int64_t borrowed = 0;
  double lent = 0;  // Kueue names no lender, so what is borrowed is spread over those with quota to spare.
  std::optional<int64_t> guarantee;
  std::optional<int64_t> ceiling;
  std::optional<int64_t> borrowing_limit;
  std::optional<int64_t> lending_limit;
};

// What only Volcano's queues have.
struct VolcanoFacts {
  volcano::Queue spec;
  volcano::Sharing sharing = volcano::Sharing::kNone;
  bool is_leaf = true;
  std::optional<double>
      deserved;  // At this moment. Empty if that takes the nodes, and so does the nominal quota.
};

// One GPU resource of a cohort, a ClusterQueue, a ResourceQuota or Volcano's Queue.
struct QueueRow {
  std::string cluster;
  std::string kind;
  std::string name;
  std::string parent;
  int depth = 0;
  std::string resource;
  std::vector<std::string> namespaces;
  bool knows_use = true;  // False if the jobs were not read.
  FlavorShare total;
  std::vector<FlavorShare> flavors;
  int64_t pending = 0;
  int64_t pending_jobs = 0;
  std::optional<Duration> longest_wait;
  std::optional<double> weight;
  std::optional<double> fair_share;  // Kueue's: what it borrows, of what could be lent, by its weight.
  GpuUse use;
  bool knows_idle = false;
  std::vector<size_t> holders;  // Jobs of the twin.
  std::optional<VolcanoFacts> volcano;

  [[nodiscard]] bool IsVolcanoLeaf() const { return volcano && volcano->is_leaf; }
  [[nodiscard]] bool KnowsNominal() const { return !volcano || volcano->deserved; }
};

constexpr std::chrono::minutes kNoticeableWait{15};

struct WaitingJob {
  std::string cluster;
  JobName name;
  Standing standing;
  std::optional<int64_t> position;
  size_t party = 0;

  // It has waited for some time, and no one holds it back on purpose.
  [[nodiscard]] bool IsNoticeable() const;
};

// What some nodes offer of a resource.
struct Supply {
  std::optional<int64_t> now;       // Empty if the nodes were not read.
  std::optional<int64_t> at_limit;  // Empty too if a pool has no limit, or nodes of an unknown kind.
  bool has_no_limit = false;
};

struct FlavorSupply {
  std::string cluster;
  std::string flavor;
  std::string resource;
  int64_t nominal = 0;
  Supply supply;
};

// The nodes of one model that are up.
struct FreeRoom {
  std::string cluster;
  std::string model;
  std::string resource;
  int64_t total = 0;
  int64_t free = 0;
  int64_t node_size = 0;
  int64_t largest_pod = 0;  // By its GPUs alone.
  int64_t nodes_for_it = 0;
};

struct QuotaCheck {
  enum class Name { kTelemetry, kCohorts, kGangScheduling, kIdleAlerts };
  enum class Status { kPassed, kFailed, kUnknown };

  std::string cluster;
  Name name = Name::kTelemetry;
  Status status = Status::kUnknown;
  Message detail;
};
constexpr auto NamesOf(QuotaCheck::Name) {
  return std::array{"telemetry", "cohorts", "gang-scheduling", "idle-alerts"};
}
constexpr auto NamesOf(QuotaCheck::Status) { return std::array{"passed", "failed", "unknown"}; }

struct QuotaReport {
  std::vector<std::string> namespaces;  // Those that were asked about. Empty for all.
  std::vector<QueueRow> queues;         // Each tree from its root down.
  std::vector<WaitingJob> waiting;      // The longest first.
  int64_t others_waiting = 0;           // In anonymous namespaces.
  std::vector<FlavorSupply> flavors;
  std::vector<FreeRoom> room;
  std::vector<QuotaCheck> checks;
  std::vector<Finding> findings;
};

// Adds one cluster's queues, jobs and findings, as far as they concern the report's namespaces.
void AddQuotas(const Scene& scene, QuotaReport& report, Notes& notes);

}  // namespace gpuplan
