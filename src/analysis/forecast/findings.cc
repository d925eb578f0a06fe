#include "analysis/forecast/findings.h"

#include "base/numbers.h"

namespace gpuplan {
namespace {

Finding AboutPool(std::string_view rule, Severity severity, const PoolForecast& pool,
                  const Scenario& scenario, Arguments more = {}) {
  Append(more, PoolArguments(pool, scenario));
  return {.rule = rule,
          .severity = severity,
          .subject = pool.FullName(),
          .arguments = std::move(more),
          .about = {.cluster = pool.census.cluster, .pool = pool.census.pool.name}};
}

std::optional<Finding> PoolBreaks(const PoolForecast& pool, const Scenario& scenario) {
  constexpr std::array kRules = {"", "pool-near-limit", "pool-breaks", "pool-past-limit"};
  const Severity risk = pool.projection.risk;
  if (risk == Severity::kNormal) return std::nullopt;
  return AboutPool(kRules.at(static_cast<size_t>(risk)), risk, pool, scenario);
}

// The remaining rules fire when a load that the method ignores would break, within the asked growth,
// a pool that it calls safe.
bool WouldBreak(const PoolForecast& pool, const Load& load, const Scenario& scenario) {
  return pool.projection.risk < Severity::kRisk &&
         (load.total <= 0 || Project(load, scenario).risk >= Severity::kRisk);
}

std::optional<Finding> PeakBreaksSooner(const PoolForecast& pool, const Scenario& scenario) {
  if (!pool.peak || Has(pool.supplied, "utilization")) return std::nullopt;
  Load at_peak = pool.load;
  at_peak.busy = pool.peak->mean * at_peak.total;
  if (!WouldBreak(pool, at_peak, scenario)) return std::nullopt;
  return AboutPool("peak-breaks-sooner", Severity::kWatch, pool, scenario,
                   {{"peak", Ratio{pool.peak->mean}},
                    {"time", pool.peak->end},
                    {"peakBreaksAt", Ratio{Project(at_peak, scenario).breaks_at.value_or(0)}}});
}

std::optional<Finding> CapacityUnusable(const PoolForecast& pool, const Scenario& scenario) {
  Load usable = pool.load;
  usable.total -= static_cast<double>(pool.census.unusable_units);
  if (pool.load.allocated == 0 || !WouldBreak(pool, usable, scenario)) return std::nullopt;
  return AboutPool("capacity-unusable", Severity::kWatch, pool, scenario,
                   {{"count", pool.census.unusable_units}});
}

std::optional<Finding> QuotaBinds(const std::string& cluster, const GpuQuota& quota,
                                  const Scenario& scenario) {
  const double projected = static_cast<double>(quota.used.value_or(0)) * (1 + scenario.growth);
  if (projected <= static_cast<double>(quota.hard) + kTolerance) return std::nullopt;
  Finding finding{"quota-binds",
                  Severity::kWatch,
                  fmt::format("{}/{}/{}", cluster, quota.ns, quota.name),
                  {{"namespace", quota.ns},
                   {"resource", quota.resource},
                   {"used", quota.used.value_or(0)},
                   {"hard", quota.hard},
                   {"projected", projected},
                   {"growth", Ratio{scenario.growth}}}};
  finding.about = {.cluster = cluster, .ns = quota.ns};
  return finding;
}

}  // namespace

std::vector<Finding> FindRisks(const Forecast& forecast) {
  std::vector<Finding> findings;
  const auto keep = [&](std::optional<Finding> finding) {
    if (finding) findings.push_back(*std::move(finding));
  };
  for (const auto rule : {PoolBreaks, PeakBreaksSooner, CapacityUnusable}) {
    for (const PoolForecast& pool : forecast.pools) {
      if (pool.IsLinear()) keep(rule(pool, forecast.scenario));
    }
  }
  for (const ClusterForecast& cluster : forecast.clusters) {
    const auto is_judged_by_workloads = [&](const PoolForecast& pool) {
      return pool.by_workloads && pool.census.cluster == cluster.name;
    };
    if (std::ranges::any_of(forecast.pools, is_judged_by_workloads)) continue;
    for (const GpuQuota& quota : cluster.demand.quotas) {
      keep(QuotaBinds(cluster.name, quota, forecast.scenario));
    }
  }
  std::ranges::stable_sort(findings, std::greater(), &Finding::severity);
  return findings;
}

}  // namespace gpuplan
