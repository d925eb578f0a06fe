#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "analysis/quota_plan/usage.h"

// Divides the GPUs among teams.
namespace gpuplan::replay {

// The GPUs of one model.
struct PlannedFlavor {
  std::string name;
  std::string model;
  Labels node_labels;
  int64_t gpus = 0;
};

struct PlannedTeam {
  std::string name;
  std::string queue;
  std::set<std::string> namespaces;
  bool is_production = false;  // It never borrows, so it is never evicted.
  std::vector<int64_t> gpus;   // By flavor.

  [[nodiscard]] int64_t AllGpus() const;
};

struct QuotaPlan {
  std::string resource;
  std::vector<PlannedFlavor> flavors;
  std::vector<std::string> levels;  // Of the topology. Empty if the nodes do not show one.
  std::vector<PlannedTeam> teams;

  [[nodiscard]] int64_t Gpus() const;
};

struct PlanBrief {
  std::vector<TraceNode> nodes;
  int64_t gpus = 0;  // To divide.
  std::string resource;
  std::set<std::string> production;
  Time until = Time::max();  // History from then on is not looked at.
};

QuotaPlan PlanFromShares(const std::vector<TeamShare>& shares, const PlanBrief& brief);
QuotaPlan PlanFromJobs(const Trace& trace, const PlanBrief& brief);
QuotaPlan PlanFromUsage(const UsageTable& table, const PlanBrief& brief);

// Where a team's jobs name their namespaces, those take the place of the one that is named after it.
void SetNamespaces(const Trace& trace, QuotaPlan& plan);

// A tenant's quota just before that time.
double QuotaBefore(Time time, const std::vector<UsageRow>& rows);

}  // namespace gpuplan::replay
