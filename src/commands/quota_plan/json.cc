#include "commands/quota_plan/views.h"
#include "commands/replay/views.h"

namespace gpuplan::replay {
namespace {

const Figures* FiguresOfTeam(const PolicyResult& result, const PlannedTeam& team) {
  const auto found = std::ranges::find(result.tenants, team.name, &Figures::tenant);
  return found != result.tenants.end() ? &*found : nullptr;
}

Json::Object TeamSideJson(const Figures* figures, std::optional<double> gpus, std::optional<double> blocked) {
  const Waits* waits = figures != nullptr && figures->waits ? &*figures->waits : nullptr;
  return {{"gpus", gpus},
          {"meanWaitSeconds", waits != nullptr ? Json(waits->mean) : Json()},
          {"p95WaitSeconds", waits != nullptr ? Json(waits->p95) : Json()},
          {"blockedGpuHours", blocked}};
}

Json::Object PlannedTeamJson(const TriedPlan& report, const PlannedTeam& team) {
  const std::optional<Effect> effect = report.EffectOf(team);
  const double* today = FindOrNull(report.quotas_today, team.name);
  Json::Array flavors;
  flavors.reserve(team.gpus.size());
  for (const PlannedFlavor& flavor : report.plan.flavors) {
    flavors.emplace_back(Json::Object{{"name", flavor.name}, {"gpus", team.gpus[flavors.size()]}});
  }
  return {{"name", team.name},
          {"queue", team.queue},
          {"role", team.is_production ? "production" : "research"},
          {"gpus", team.AllGpus()},
          {"flavors", flavors},
          {"namespaces", Json::ArrayOf(team.namespaces)},
          {"effect", effect ? Json(NameOf(*effect)) : Json()},
          {"today", TeamSideJson(report.Today(team), today != nullptr ? std::optional(*today) : std::nullopt,
                                 report.Blocked(team, &UsageVerdict::today))},
          {"planned", TeamSideJson(report.Planned(team), team.AllGpus(), report.Blocked(team, &UsageVerdict::planned))}};
}

Json UsageVerdictJson(const UsageVerdict& usage) {
  const UsageTotals& totals = usage.totals;
  return Json::Object{
      {"quotaGpuHours", totals.quota},
      {"runningGpuHours", totals.running},
      {"pendingGpuHours", totals.pending},
      {"blockedGpuHours", totals.blocked},
      {"borrowableGpuHours", totals.borrowable},
      {"judged", Json::Object{{"from", FormatTime(usage.judged.start)},
                              {"to", FormatTime(usage.judged.end)},
                              {"heldOut", usage.is_held_out},
                              {"todayGpuHours", usage.today.blocked},
                              {"todayWithBorrowingGpuHours", usage.today.with_borrowing},
                              {"plannedGpuHours", usage.planned.blocked},
                              {"plannedWithBorrowingGpuHours", usage.planned.with_borrowing},
                              {"removedByQuotasGpuHours", usage.today.blocked - usage.planned.blocked},
                              {"removedByBorrowingGpuHours", usage.planned.blocked - usage.planned.with_borrowing}}}};
}

}  // namespace

const Figures* TriedPlan::Today(const PlannedTeam& team) const {
  return replays.size() > 1 ? FiguresOfTeam(replays.front(), team) : nullptr;
}

const Figures* TriedPlan::Planned(const PlannedTeam& team) const {
  return replays.empty() ? nullptr : FiguresOfTeam(replays.back(), team);
}

std::optional<double> TriedPlan::Blocked(const PlannedTeam& team, Shortfall UsageVerdict::* side) const {
  const double* hours = usage ? FindOrNull((*usage.*side).by_tenant, team.name) : nullptr;
  return hours != nullptr ? std::optional(*hours) : std::nullopt;
}

std::optional<Effect> TriedPlan::EffectOf(const PlannedTeam& team) const {
  if (const Figures* today = Today(team)) return EffectOn(*today, *Planned(team));
  const std::optional<double> before = Blocked(team, &UsageVerdict::today);
  const std::optional<double> after = Blocked(team, &UsageVerdict::planned);
  return before && after ? std::optional(EffectOn(*before, *after)) : std::nullopt;
}

std::string QuotaPlanOutline() {
  return R"(
    scheduler basis resource: string, gpus: integer, plannedUntil: string?, topologyLevels: [string],
    flavors: [{name: string, model: string?, gpus: integer}],
    teams: [{
      name queue role: string, gpus: integer, flavors: [{name: string, gpus: integer}], namespaces: [string],
      effect: string?, today planned: {gpus meanWaitSeconds p95WaitSeconds blockedGpuHours: number?}}],
    usage: {
      quotaGpuHours runningGpuHours pendingGpuHours blockedGpuHours borrowableGpuHours: number,
      judged: {
        from to: string, heldOut: boolean,
        todayGpuHours todayWithBorrowingGpuHours plannedGpuHours plannedWithBorrowingGpuHours
        removedByQuotasGpuHours removedByBorrowingGpuHours: number}}?,
    manifests: [object],)" +
         PoliciesOutline();
}

Json::Object QuotaPlanJson(const TriedPlan& report) {
  const QuotaPlan& plan = report.plan;
  const auto flavor = [](const PlannedFlavor& each) {
    return Json::Object{{"name", each.name}, {"model", Json::OrNull(each.model)}, {"gpus", each.gpus}};
  };
  return {{"scheduler", NameOf(report.system)},
          {"basis", NameOf(report.basis)},
          {"resource", plan.resource},
          {"gpus", plan.Gpus()},
          {"plannedUntil", report.until ? Json(FormatTime(*report.until)) : Json()},
          {"topologyLevels", Json::ArrayOf(plan.levels)},
          {"flavors", Json::ArrayOf(plan.flavors, flavor)},
          {"teams", Json::ArrayOf(plan.teams, [&](const PlannedTeam& team) { return PlannedTeamJson(report, team); })},
          {"usage", report.usage ? UsageVerdictJson(*report.usage) : Json()},
          {"policies", PoliciesJson(report.replays)},
          {"manifests", report.manifests}};
}

DataTable QuotaPlanTable(const TriedPlan& report) {
  DataTable table{{"name", "queue", "role", "today.gpus", "gpus", "effect", "today.meanWaitSeconds", "planned.meanWaitSeconds",
                   "today.blockedGpuHours", "planned.blockedGpuHours"}};
  for (const PlannedTeam& team : report.plan.teams) table.AddRow(PlannedTeamJson(report, team));
  return table;
}

}  // namespace gpuplan::replay
