#include "analysis/quota_plan/usage.h"

namespace gpuplan::replay {
namespace {

// Calls `visit(row, interval)` for the part of `within` in which each row holds.
void ForEachSpell(const std::vector<UsageRow>& rows, const Interval& within, const auto& visit) {
  for (size_t i = 0; i < rows.size(); ++i) {
    const Interval spell = Interval{rows[i].time, i + 1 < rows.size() ? rows[i + 1].time : within.end}.Within(within);
    if (spell.Length() > Duration::zero()) visit(rows[i], spell);
  }
}

// Matches the GPUs that some tenants lack with those that others leave idle at the same time.
class Lending {
 public:
  void Add(const Interval& spell, double lacking, double idle) {
    changes_[spell.start].lacking += lacking;
    changes_[spell.start].idle += idle;
    changes_[spell.end].lacking -= lacking;
    changes_[spell.end].idle -= idle;
  }

  [[nodiscard]] double LentHours() const {
    double lent = 0;
    Balance now;
    Time since;
    for (const auto& [time, change] : changes_) {
      lent += std::max(0.0, std::min(now.lacking, now.idle)) * ToHours(time - since);
      now = {now.lacking + change.lacking, now.idle + change.idle};
      since = time;
    }
    return lent;
  }

 private:
  struct Balance {
    double lacking = 0;
    double idle = 0;
  };

  std::map<Time, Balance> changes_;
};

}  // namespace

UsageTable DemandOf(const Trace& trace, const std::function<double(const TraceJob&)>& part_of) {
  NameMap<std::map<Time, int64_t>> changes;
  for (const TraceJob& job : trace.jobs) {
    const int64_t milli = std::llround(static_cast<double>(trace.GpusOf(job)) * part_of(job));
    std::map<Time, int64_t>& own = changes[trace.TenantOf(job)];
    own[job.submit] += milli;
    own[job.submit + job.duration] -= milli;
  }
  UsageTable table{.span = trace.Span()};
  for (const auto& [tenant, own] : changes) {
    std::vector<UsageRow>& rows = table.tenants[tenant];
    int64_t held = 0;
    for (const auto& [time, change] : own) {
      rows.push_back({.time = time, .running = static_cast<double>(held += change) / kWholeGpu});
    }
  }
  return table;
}

Levels LevelsOf(const std::vector<UsageRow>& rows, const Interval& interval, double scale) {
  Levels levels;
  ForEachSpell(rows, interval, [&](const UsageRow& row, const Interval& spell) {
    levels[(row.running + row.pending) * scale] += ToHours(spell.Length());
  });
  return levels;
}

UsageTotals TotalsOf(const UsageTable& table) {
  UsageTotals totals;
  Lending lending;
  for (const auto& [tenant, rows] : table.tenants) {
    ForEachSpell(rows, table.span, [&](const UsageRow& row, const Interval& spell) {
      const double hours = ToHours(spell.Length());
      const double excess = row.running + row.pending - row.quota;
      const double blocked = std::clamp(excess, 0.0, row.pending);
      totals.quota += row.quota * hours;
      totals.running += row.running * hours;
      totals.pending += row.pending * hours;
      totals.blocked += blocked * hours;
      lending.Add(spell, blocked, std::max(0.0, -excess));
    });
  }
  totals.borrowable = lending.LentHours();
  return totals;
}

Shortfall ShortfallOf(const UsageTable& table, const Interval& interval, const NameMap<TeamLimit>& limits) {
  Shortfall shortfall;
  Lending lending;
  for (const auto& [tenant, rows] : table.tenants) {
    const TeamLimit* limit = FindOrNull(limits, tenant);
    double& blocked = shortfall.by_tenant[tenant];
    // A planned quota is there, and idle, before the tenant's first row too.
    const Interval before = Interval{interval.start, rows.front().time}.Within(interval);
    if (limit != nullptr && before.Length() > Duration::zero()) lending.Add(before, 0, limit->gpus);
    ForEachSpell(rows, interval, [&](const UsageRow& row, const Interval& spell) {
      const double excess = row.running + row.pending - (limit != nullptr ? limit->gpus : row.quota);
      blocked += std::max(0.0, excess) * ToHours(spell.Length());
      lending.Add(spell, limit == nullptr || limit->borrows ? std::max(0.0, excess) : 0, std::max(0.0, -excess));
    });
    shortfall.blocked += blocked;
  }
  shortfall.with_borrowing = std::max(0.0, shortfall.blocked - lending.LentHours());
  return shortfall;
}

}  // namespace gpuplan::replay
