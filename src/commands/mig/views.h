#pragma once

#include <string>
#include <vector>

#include "commands/command.h"
#include "commands/mig/runbook.h"

namespace gpuplan::mig {

struct Totals {
  int64_t freed = 0;
  int64_t gap = 0;
  int64_t drains = 0;
  int64_t resizes = 0;
  int64_t restarts = 0;
  bool is_best = true;
  std::optional<double> saving_per_month = 0;
};

struct FleetPlan {
  std::vector<Runbook> clusters;
  Totals totals;
  std::string currency;
  Duration window{};
  bool is_judged = false;
};

Json::Object PlanJson(const FleetPlan& plan);
std::string PlanOutline();
DataTable PlanTable(const FleetPlan& plan);

// Without the manifests.
Document PlanDocument(const FleetPlan& plan, const std::vector<Finding>& findings);

// Such as "2 × [3g.40gb + 2 × 2g.20gb], 6 whole".
std::string LayoutText(const Drain& drain);

}  // namespace gpuplan::mig
