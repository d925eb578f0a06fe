#include "analysis/quota_plan/usage.h"

#include <cmath>

#include "base/numbers.h"

namespace gpuplan::replay {
namespace {

// Calls `visit(row, interval)` for the part of `within` in which each row holds.
void ForEachSpell(const std::vector<UsageRow>& rows, const Interval& within, const auto& visit) {
  for (size_t i = 0; i < rows.size(); ++i) {
    const Interval spell =
        Interval{rows[i].time, i + 1 < rows.size() ? rows[i + 1].time : within.end}.Within(within);
    if (spell.Length() > Duration::zero()) visit(rows[i], spell);
  }
}

// Matches the GPUs that some tenants lack with those that others leave idle at the same time. Each that lacks
// some gets the same share of them.
class Lending {
 public:
  void Add(const std::string& tenant, const Interval& spell, double lacking, double idle) {
    if (lacking > 0) lacks_.push_back({&tenant, spell, lacking});
    changes_[spell.start].lacking += lacking;
    changes_[spell.start].idle += idle;
    changes_[spell.end].lacking -= lacking;
    changes_[spell.end].idle -= idle;
  }

  [[nodiscard]] NameMap<double> LentHours() const {
    std::map<Time, double> hours_of_one_gpu;  // That is lacked throughout, up to each time.
    double hours = 0;
    Balance now;
    Time since;
    for (const auto& [time, change] : changes_) {
      if (now.lacking > kTolerance) {
        hours += std::clamp(now.idle / now.lacking, 0.0, 1.0) * ToHours(time - since);
      }
      hours_of_one_gpu[time] = hours;
      now = {now.lacking + change.lacking, now.idle + change.idle};
      since = time;
    }
    NameMap<double> lent;
    for (const auto& [tenant, spell, gpus] : lacks_) {
      lent[*tenant] += gpus * (hours_of_one_gpu[spell.end] - hours_of_one_gpu[spell.start]);
    }
    return lent;
  }

 private:
  struct Balance {
    double lacking = 0;
    double idle = 0;
  };
  struct Lack {
    const std::string* tenant = nullptr;
    Interval spell;
    double gpus = 0;
  };

  std::map<Time, Balance> changes_;
  std::vector<Lack> lacks_;
};

// Long sums leave noise, by which equal figures could be shown apart.
double WithoutNoise(double hours) { return std::max(0.0, std::round(hours * 1e6) / 1e6); }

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
      lending.Add(tenant, spell, blocked, std::max(0.0, -excess));
    });
  }
  for (const auto& [tenant, hours] : lending.LentHours()) totals.borrowable += hours;
  return totals;
}

Shortfall ShortfallOf(const UsageTable& table, const Interval& interval, const NameMap<TeamLimit>& limits) {
  Shortfall shortfall;
  Lending lending;
  for (const auto& [tenant, rows] : table.tenants) {
    const TeamLimit* limit = FindOrNull(limits, tenant);
    double& blocked = shortfall.by_tenant[tenant].alone;
    // A planned quota is there, and idle, before the tenant's first row too.
    const Interval before = Interval{interval.start, rows.front().time}.Within(interval);
    if (limit != nullptr && before.Length() > Duration::zero()) lending.Add(tenant, before, 0, limit->gpus);
    ForEachSpell(rows, interval, [&](const UsageRow& row, const Interval& spell) {
      const double excess = row.running + row.pending - (limit != nullptr ? limit->gpus : row.quota);
      blocked += std::max(0.0, excess) * ToHours(spell.Length());
      lending.Add(tenant, spell, limit == nullptr || limit->borrows ? std::max(0.0, excess) : 0,
                  std::max(0.0, -excess));
    });
  }
  NameMap<double> lent = lending.LentHours();
  Blocked& all = shortfall.all;
  for (auto& [tenant, own] : shortfall.by_tenant) {
    all = {all.alone + own.alone, all.with_borrowing + own.alone - lent[tenant]};
    own = {WithoutNoise(own.alone), WithoutNoise(own.alone - lent[tenant])};
  }
  all = {WithoutNoise(all.alone), WithoutNoise(all.with_borrowing)};
  return shortfall;
}

}  // namespace gpuplan::replay
