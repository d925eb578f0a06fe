#include "analysis/quota_plan/plan.h"

#include <numeric>
#include <queue>

#include "base/numbers.h"
#include "base/text.h"
#include "sched/replay/as_objects.h"

namespace gpuplan::replay {
namespace {

using Quotas = std::vector<int64_t>;  // By team.

// By largest remainder. With no weight at all, evenly.
Quotas InProportion(std::vector<double> weights, int64_t total) {
  if (std::reduce(weights.begin(), weights.end()) <= 0) std::ranges::fill(weights, 1);
  const double sum = std::reduce(weights.begin(), weights.end());
  Quotas quotas;
  std::vector<std::pair<double, size_t>> remainders;
  quotas.reserve(weights.size());
  remainders.reserve(weights.size());
  for (const double weight : weights) {
    const double exact = weight / sum * static_cast<double>(total);
    const auto whole = static_cast<int64_t>(exact + kTolerance);
    remainders.emplace_back(static_cast<double>(whole) - exact, quotas.size());
    quotas.push_back(whole);
  }
  std::ranges::sort(remainders);
  const int64_t left = total - std::reduce(quotas.begin(), quotas.end());
  for (size_t i = 0; std::cmp_less(i, left) && i < remainders.size(); ++i) ++quotas[remainders[i].second];
  return quotas;
}

double PeakOf(const Levels& levels) { return levels.empty() ? 0 : levels.rbegin()->first; }

// The blocked GPU-hours that each further GPU of quota would remove, from the first on.
std::vector<double> GainsOf(const Levels& levels, int64_t most) {
  std::vector<double> gains(static_cast<size_t>(std::min(most, RoundUp(PeakOf(levels)))));
  double above = 0;
  auto level = levels.rbegin();
  for (size_t gpu = gains.size(); gpu-- > 0;) {
    gains[gpu] = above;
    for (; level != levels.rend() && level->first > static_cast<double>(gpu); ++level) {
      gains[gpu] += level->second * std::min(1.0, level->first - static_cast<double>(gpu));
      above += level->second;
    }
  }
  return gains;
}

// Each GPU goes where it removes the most blocked demand, which gives the least in all. Production is served
// up to its peak first. What no one lacks goes by the size of the peaks.
Quotas ByDemand(const std::vector<Levels>& demands, const std::vector<PlannedTeam>& teams, int64_t total) {
  std::vector<std::vector<double>> gains;
  gains.reserve(demands.size());
  for (const Levels& levels : demands) gains.push_back(GainsOf(levels, total));
  Quotas quotas(teams.size());
  const auto claim_of = [&](size_t team) {
    const double gain =
        std::cmp_less(quotas[team], gains[team].size()) ? gains[team][static_cast<size_t>(quotas[team])] : 0;
    return std::tuple(gain > 0 && teams[team].is_production, gain,
                      (PeakOf(demands[team]) + kTolerance) / static_cast<double>(quotas[team] + 1), team);
  };
  std::priority_queue<decltype(claim_of(0))> claims;
  for (size_t team = 0; team < teams.size(); ++team) claims.push(claim_of(team));
  for (int64_t given = 0; given < total; ++given) {
    const size_t team = std::get<3>(claims.top());
    claims.pop();
    ++quotas[team];
    claims.push(claim_of(team));
  }
  return quotas;
}

// Demand moves, so the best quotas for the past may be worse than today's for the future. Half way keeps at
// least half of a gain, and at most half of a loss.
void MoveHalfWay(const std::vector<double>& todays, const std::vector<PlannedTeam>& teams, Quotas& quotas) {
  std::vector<size_t> research;
  int64_t total = 0;
  double todays_total = 0;
  for (size_t team = 0; team < teams.size(); ++team) {
    if (teams[team].is_production) continue;
    research.push_back(team);
    total += quotas[team];
    todays_total += todays[team];
  }
  if (todays_total <= 0) return;
  std::vector<double> weights;
  weights.reserve(research.size());
  for (const size_t team : research) {
    weights.push_back(static_cast<double>(quotas[team]) +
                      todays[team] / todays_total * static_cast<double>(total));
  }
  const Quotas blended = InProportion(weights, total);
  for (size_t i = 0; i < research.size(); ++i) quotas[research[i]] = blended[i];
}

std::vector<PlannedFlavor> FlavorsOf(const PlanBrief& brief) {
  const std::string_view key = ModelLabelOf(brief.nodes);
  if (key.empty()) return {{.name = "gpu", .gpus = brief.gpus}};
  NameMap<PlannedFlavor> by_value;
  for (const TraceNode& node : brief.nodes) {
    if (node.gpus == 0) continue;
    const std::string value(node.labels[key]);
    by_value.try_emplace(value, PlannedFlavor{ObjectNameFor(value), node.model, {{key, value}}})
        .first->second.gpus += node.gpus;
  }
  std::vector<PlannedFlavor> flavors;
  std::vector<double> sizes;
  for (auto& [value, flavor] : by_value) {
    sizes.push_back(static_cast<double>(flavor.gpus));
    flavors.push_back(std::move(flavor));
  }
  const Quotas parts = InProportion(sizes, brief.gpus);
  for (size_t i = 0; i < flavors.size(); ++i) flavors[i].gpus = parts[i];
  return flavors;
}

QuotaPlan EmptyPlan(const std::vector<std::string>& teams, const PlanBrief& brief) {
  QuotaPlan plan{brief.resource, FlavorsOf(brief)};
  // Kueue takes a topology only with a flavor that selects nodes.
  if (!ModelLabelOf(brief.nodes).empty()) plan.levels = FabricLevelsOf(brief.nodes);
  if (!plan.levels.empty()) plan.levels.emplace_back(kHostnameLabel);
  plan.teams.reserve(teams.size());
  for (const std::string& team : teams) {
    plan.teams.push_back({team, ObjectNameFor(team), {ObjectNameFor(team)}, brief.production.contains(team)});
  }
  return plan;
}

void AddQuotas(const Quotas& quotas, QuotaPlan& plan) {
  for (size_t team = 0; team < quotas.size(); ++team) plan.teams[team].gpus.push_back(quotas[team]);
}

std::vector<Levels> DemandsBefore(Time until, const UsageTable& table, double scale) {
  std::vector<Levels> demands;
  demands.reserve(table.tenants.size());
  for (const auto& [tenant, rows] : table.tenants) {
    demands.push_back(LevelsOf(rows, {table.span.start, std::min(until, table.span.end)}, scale));
  }
  return demands;
}

// A job is spread over the flavors that it takes, by their sizes.
double PartOnFlavor(const Ask& ask, const PlannedFlavor& flavor, const std::vector<PlannedFlavor>& flavors) {
  int64_t open = 0;
  for (const PlannedFlavor& each : flavors) open += ask.Takes(each.model) ? each.gpus : 0;
  return ask.Takes(flavor.model) ? ShareOf(flavor.gpus, open).value_or(0) : 0;
}

// Production cannot borrow, and a job cannot be split. So each must fit whole in the largest flavor that it
// takes.
void AddLargestJobs(const Trace& trace, const PlannedFlavor& flavor, const QuotaPlan& plan,
                    std::vector<Levels>& demands) {
  for (const TraceJob& job : trace.jobs) {
    const auto team = std::ranges::lower_bound(plan.teams, trace.TenantOf(job), {}, &PlannedTeam::name);
    const Ask& ask = trace.asks[job.pods.front().ask];
    const auto size = [&](const PlannedFlavor& each) { return ask.Takes(each.model) ? each.gpus : 0; };
    if (!team->is_production || &*std::ranges::max_element(plan.flavors, {}, size) != &flavor) continue;
    demands[static_cast<size_t>(team - plan.teams.begin())]
           [static_cast<double>(trace.GpusOf(job)) / kWholeGpu] += kTolerance;
  }
}

}  // namespace

int64_t PlannedTeam::AllGpus() const { return std::reduce(gpus.begin(), gpus.end()); }

int64_t QuotaPlan::Gpus() const {
  int64_t gpus = 0;
  for (const PlannedFlavor& flavor : flavors) gpus += flavor.gpus;
  return gpus;
}

void SetNamespaces(const Trace& trace, QuotaPlan& plan) {
  NameMap<std::set<std::string>> used;
  for (const Origin& origin : trace.origins.All()) {
    if (IsNamespaceName(origin.ns)) used[origin.tenant].insert(origin.ns);
  }
  for (PlannedTeam& team : plan.teams) {
    if (const auto* own = FindOrNull(used, team.name)) team.namespaces = *own;
  }
}

double QuotaBefore(Time time, const std::vector<UsageRow>& rows) {
  const auto next = std::ranges::lower_bound(rows, time, {}, &UsageRow::time);
  return next == rows.begin() ? 0 : std::prev(next)->quota;
}

QuotaPlan PlanFromShares(const std::vector<TeamShare>& shares, const PlanBrief& brief) {
  std::vector<std::string> teams;
  std::vector<double> weights;
  for (const TeamShare& share : shares) {
    teams.push_back(share.team);
    weights.push_back(share.weight);
  }
  QuotaPlan plan = EmptyPlan(teams, brief);
  for (size_t team = 0; team < shares.size(); ++team) {
    plan.teams[team].is_production |= shares[team].is_production;
  }
  for (const PlannedFlavor& flavor : plan.flavors) AddQuotas(InProportion(weights, flavor.gpus), plan);
  return plan;
}

QuotaPlan PlanFromJobs(const Trace& trace, const PlanBrief& brief) {
  QuotaPlan plan = EmptyPlan(trace.Tenants(), brief);
  for (const PlannedFlavor& flavor : plan.flavors) {
    std::vector<double> parts;
    parts.reserve(trace.asks.All().size());
    for (const Ask& ask : trace.asks.All()) parts.push_back(PartOnFlavor(ask, flavor, plan.flavors));
    const UsageTable demand =
        DemandOf(trace, [&](const TraceJob& job) { return parts[job.pods.front().ask]; });
    std::vector<Levels> demands = DemandsBefore(brief.until, demand, 1);
    AddLargestJobs(trace, flavor, plan, demands);
    AddQuotas(ByDemand(demands, plan.teams, flavor.gpus), plan);
  }
  return plan;
}

QuotaPlan PlanFromUsage(const UsageTable& table, const PlanBrief& brief) {
  QuotaPlan plan = EmptyPlan(Keys(table.tenants), brief);
  std::vector<double> todays;
  todays.reserve(table.tenants.size());
  for (const auto& [tenant, rows] : table.tenants) todays.push_back(QuotaBefore(brief.until, rows));
  for (const PlannedFlavor& flavor : plan.flavors) {
    const double part = PartOnFlavor({}, flavor, plan.flavors);
    Quotas quotas = ByDemand(DemandsBefore(brief.until, table, part), plan.teams, flavor.gpus);
    MoveHalfWay(todays, plan.teams, quotas);
    AddQuotas(quotas, plan);
  }
  return plan;
}

}  // namespace gpuplan::replay
