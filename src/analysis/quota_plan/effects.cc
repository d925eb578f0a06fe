#include "analysis/quota_plan/effects.h"

#include <cmath>

namespace gpuplan::replay {
namespace {

Effect EffectOfChange(double before, double after, double least) {
  if (std::abs(after - before) <= std::max(least, before / 20)) return Effect::kSame;
  return after < before ? Effect::kGains : Effect::kLoses;
}

double NominalGpus(const kueue::ClusterQueue& queue, std::string_view resource) {
  int64_t gpus = 0;
  for (const kueue::ResourceGroup& group : queue.groups) {
    for (const kueue::FlavorQuotas& flavor : group.flavors) {
      for (const kueue::Quota& quota : flavor.quotas) gpus += quota.resource == resource ? quota.nominal : 0;
    }
  }
  return static_cast<double>(gpus);
}

std::optional<double> QuotaNamed(const std::string& name, const Regime& regime, std::string_view resource) {
  if (const int64_t* limit = FindOrNull(regime.quotas.limits, name)) {
    return static_cast<double>(*limit) / kWholeGpu;
  }
  if (const auto* queue = FindObject(regime.setup.cluster_queues, "", name)) {
    return NominalGpus(*queue, resource);
  }
  const volcano::Queue* queue = FindObject(regime.setup.volcano_queues, "", name);
  const int64_t* deserved = queue != nullptr ? FindOrNull(queue->deserved, resource) : nullptr;
  return deserved != nullptr ? std::optional(static_cast<double>(*deserved)) : std::nullopt;
}

}  // namespace

Effect EffectOn(const Figures& today, const Figures& planned) {
  if (planned.Unstarted() != today.Unstarted()) {
    return planned.Unstarted() < today.Unstarted() ? Effect::kGains : Effect::kLoses;
  }
  return today.waits && planned.waits ? EffectOfChange(today.waits->mean, planned.waits->mean, 60)
                                      : Effect::kSame;
}

Effect EffectOn(double today, double planned) { return EffectOfChange(today, planned, 1); }

UsageVerdict JudgeOnUsage(const UsageTable& table, const QuotaPlan& plan, Time until) {
  const bool is_held_out = until < table.span.end;
  const Interval judged = {is_held_out ? until : table.span.start, table.span.end};
  NameMap<TeamLimit> limits;
  for (const auto& [tenant, rows] : table.tenants) limits[tenant] = {0, false};
  for (const PlannedTeam& team : plan.teams) {
    limits[team.name] = {static_cast<double>(team.AllGpus()), !team.is_production};
  }
  return {TotalsOf(table), judged, is_held_out, ShortfallOf(table, judged, {}),
          ShortfallOf(table, judged, limits)};
}

NameMap<double> QuotasToday(const Regime& regime, const QuotaPlan& plan) {
  NameMap<double> quotas;
  for (const PlannedTeam& team : plan.teams) {
    std::optional<double> quota =
        FirstOf(QuotaNamed(team.name, regime, plan.resource), QuotaNamed(team.queue, regime, plan.resource));
    if (!quota && team.namespaces.size() == 1) {
      quota = QuotaNamed(*team.namespaces.begin(), regime, plan.resource);
    }
    if (quota) quotas[team.name] = *quota;
  }
  return quotas;
}

}  // namespace gpuplan::replay
