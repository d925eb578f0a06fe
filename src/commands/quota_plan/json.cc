#include "commands/quota_plan/views.h"
#include "commands/replay/views.h"

namespace gpuplan::replay {
namespace {

const Figures* FiguresOfTeam(const PolicyResult& result, const PlannedTeam& team) {
  const auto found = std::ranges::find(result.tenants, team.name, &Figures::tenant);
  return found != result.tenants.end() ? &*found : nullptr;
}

Json::Object TeamSideJson(const Figures* figures, std::optional<double> gpus, const Blocked* blocked) {
  const Waits* waits = figures != nullptr && figures->waits ? &*figures->waits : nullptr;
  return {{"gpus", gpus},
          {"meanWaitSeconds", waits != nullptr ? Json(waits->mean) : Json()},
          {"p95WaitSeconds", waits != nullptr ? Json(waits->p95) : Json()},
          {"blockedGpuHours", blocked != nullptr ? Json(blocked->alone) : Json()},
          {"blockedWithBorrowingGpuHours", blocked != nullptr ? Json(blocked->with_borrowing) : Json()}};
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
                                 report.BlockedOf(team, &UsageVerdict::today))},
          {"planned", TeamSideJson(report.Planned(team), team.AllGpus(),
                                   report.BlockedOf(team, &UsageVerdict::planned))}};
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
                              {"todayGpuHours", usage.today.all.alone},
                              {"todayWithBorrowingGpuHours", usage.today.all.with_borrowing},
                              {"plannedGpuHours", usage.planned.all.alone},
                              {"plannedWithBorrowingGpuHours", usage.planned.all.with_borrowing},
                              {"removedByQuotasGpuHours", usage.today.all.alone - usage.planned.all.alone},
                              {"removedByBorrowingGpuHours",
                               usage.planned.all.alone - usage.planned.all.with_borrowing}}}};
}

}  // namespace

const Figures* TriedPlan::Today(const PlannedTeam& team) const {
  return replays.size() > 1 ? FiguresOfTeam(replays.front(), team) : nullptr;
}

const Figures* TriedPlan::Planned(const PlannedTeam& team) const {
  return replays.empty() ? nullptr : FiguresOfTeam(replays.back(), team);
}

const Blocked* TriedPlan::BlockedOf(const PlannedTeam& team, Shortfall UsageVerdict::* side) const {
  return usage ? FindOrNull((*usage.*side).by_tenant, team.name) : nullptr;
}

std::optional<Effect> TriedPlan::EffectOf(const PlannedTeam& team) const {
  if (const Figures* today = Today(team)) return EffectOn(*today, *Planned(team));
  const Blocked* before = BlockedOf(team, &UsageVerdict::today);
  if (before == nullptr) return std::nullopt;
  return EffectOn(before->alone, BlockedOf(team, &UsageVerdict::planned)->with_borrowing);
}

std::string QuotaPlanOutline() {
  return R"(
    scheduler basis resource: string, gpus: integer, plannedUntil: string?, topologyLevels: [string],
    flavors: [{name: string, model: string?, gpus: integer}],
    teams: [{
      name queue role: string, gpus: integer, flavors: [{name: string, gpus: integer}], namespaces: [string],
      effect: string?, 
      today planned: {gpus meanWaitSeconds p95WaitSeconds blockedGpuHours blockedWithBorrowingGpuHours: number?}}],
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
          {"teams",
           Json::ArrayOf(plan.teams, [&](const PlannedTeam& team) { return PlannedTeamJson(report, team); })},
          {"usage", report.usage ? UsageVerdictJson(*report.usage) : Json()},
          {"policies", PoliciesJson(report.replays)},
          {"manifests", report.manifests}};
}

DataTable QuotaPlanTable(const TriedPlan& report) {
  DataTable table{{"name", "queue", "role", "today.gpus", "gpus", "effect", "today.meanWaitSeconds",
                   "planned.meanWaitSeconds", "today.blockedGpuHours", "planned.blockedGpuHours",
                   "planned.blockedWithBorrowingGpuHours"}};
  for (const PlannedTeam& team : report.plan.teams) table.AddRow(PlannedTeamJson(report, team));
  return table;
}

}  // namespace gpuplan::replay
