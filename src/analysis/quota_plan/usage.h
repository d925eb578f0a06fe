#pragma once

#include <functional>
#include <map>

#include "model/trace.h"

// Demand against quotas, over time. Node shapes play no part, nor that a job that starts earlier ends
// earlier.
namespace gpuplan::replay {

// What each tenant would have held had nothing waited. `part_of` says how much of a job counts.
UsageTable DemandOf(const Trace& trace, const std::function<double(const TraceJob&)>& part_of);

// The hours for which a tenant wanted so many GPUs.
using Levels = std::map<double, double>;
Levels LevelsOf(const std::vector<UsageRow>& rows, const Interval& interval, double scale);

// In GPU-hours.
struct UsageTotals {
  double quota = 0;
  double running = 0;
  double pending = 0;
  double blocked = 0;     // Pending beyond the tenant's quota.
  double borrowable = 0;  // Of that, what coincided with other tenants' idle quota.
};
UsageTotals TotalsOf(const UsageTable& table);

// The GPU-hours of demand beyond a tenant's quota, running or not.
struct Blocked {
  double alone = 0;
  double with_borrowing = 0;  // What is left if the idle quota of all is lent to those that may borrow.
};
struct Shortfall {
  NameMap<Blocked> by_tenant;
  Blocked all;
};

struct TeamLimit {
  double gpus = 0;
  bool borrows = true;
};
// A tenant with no limit has the table's own quota.
Shortfall ShortfallOf(const UsageTable& table, const Interval& interval, const NameMap<TeamLimit>& limits);

}  // namespace gpuplan::replay
