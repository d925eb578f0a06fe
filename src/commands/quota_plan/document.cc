#include "base/numbers.h"
#include "commands/quota_plan/views.h"
#include "commands/replay/views.h"
#include "report/words.h"

namespace gpuplan::replay {
namespace {

Span EffectCell(std::optional<Effect> effect) {
  if (!effect) return UnknownCell();
  constexpr std::array kTones = {Tone::kGood, Tone::kMuted, Tone::kWatch};
  return {Say(TermOf("effect", *effect)), kTones.at(static_cast<size_t>(*effect))};
}

Span MeanWaitCell(const Figures* figures) {
  return WaitCell(figures != nullptr ? figures->waits : std::nullopt, &Waits::mean);
}

Table PlannedTeamsTable(const TriedPlan& report) {
  const std::vector<PlannedTeam>& teams = report.plan.teams;
  Table table{.rows = std::vector<Row>(teams.size())};
  const auto add = [&](Column column, const auto& cell) {
    table.columns.push_back(std::move(column));
    for (size_t i = 0; i < teams.size(); ++i) table.rows[i].cells.push_back(cell(teams[i]));
  };
  add({Say("replay.tenant")}, [](const PlannedTeam& team) { return team.name; });
  add({Say("quota-plan.role")}, [](const PlannedTeam& team) {
    return Say(team.is_production ? "quota-plan.production" : "quota-plan.research");
  });
  if (!report.quotas_today.empty()) {
    add({Say("quota-plan.gpus-today"), true}, [&](const PlannedTeam& team) {
      const double* gpus = FindOrNull(report.quotas_today, team.name);
      return gpus != nullptr ? NumberCell(*gpus) : UnknownCell();
    });
  }
  add({Say("quota-plan.gpus-planned"), true},
      [](const PlannedTeam& team) { return CountCell(team.AllGpus()); });
  if (report.replays.size() > 1) {
    add({Say("quota-plan.wait-today"), true},
        [&](const PlannedTeam& team) { return MeanWaitCell(report.Today(team)); });
  }
  if (!report.replays.empty()) {
    add({Say("quota-plan.wait-planned"), true},
        [&](const PlannedTeam& team) { return MeanWaitCell(report.Planned(team)); });
  }
  if (report.usage) {
    const auto add_blocked = [&](const char* title, Shortfall UsageVerdict::* side, double Blocked::* hours) {
      add({Say(title), true}, [&](const PlannedTeam& team) {
        const Blocked* blocked = report.BlockedOf(team, side);
        return blocked != nullptr ? AmountCell(blocked->*hours) : UnknownCell();
      });
    };
    add_blocked("quota-plan.blocked-today", &UsageVerdict::today, &Blocked::alone);
    add_blocked("quota-plan.blocked-planned", &UsageVerdict::planned, &Blocked::alone);
    add_blocked("quota-plan.blocked-borrowing", &UsageVerdict::planned, &Blocked::with_borrowing);
  }
  if (report.usage || report.replays.size() > 1) {
    add({Say("quota-plan.effect")},
        [&](const PlannedTeam& team) { return EffectCell(report.EffectOf(team)); });
  }
  return table;
}

Paragraph PlanConclusion(const TriedPlan& report) {
  const std::vector<PlannedTeam>& teams = report.plan.teams;
  const auto count = [&](Effect effect) {
    return std::ranges::count_if(teams,
                                 [&](const PlannedTeam& team) { return report.EffectOf(team) == effect; });
  };
  Paragraph text{Say("quota-plan.divides", {{"gpus", report.plan.Gpus()},
                                            {"count", teams.size()},
                                            {"basis", TermOf("plan-basis", report.basis)}})};
  if (report.usage || report.replays.size() > 1) {
    text.body =
        Say("quota-plan.gains", {{"gainers", count(Effect::kGains)}, {"losers", count(Effect::kLoses)}});
  }
  return text;
}

Section UsageSection(const UsageVerdict& usage) {
  const auto hours = [](double amount) { return AmountCell(amount).text; };
  const UsageTotals& totals = usage.totals;
  const Paragraph idle{.body =
                           Say("quota-plan.coincided",
                               {{"pending", hours(totals.pending)},
                                {"blocked", hours(totals.blocked)},
                                {"borrowable", hours(totals.borrowable)},
                                {"share", PercentCell(ShareOf(totals.borrowable, totals.pending)).text}})};
  const Paragraph judged{.body = Say(usage.is_held_out ? "quota-plan.held-out" : "quota-plan.in-sample",
                                     {{"time", usage.judged.start}})};
  Table table{
      {{Say("quota-plan.quotas")}, {Say("quota-plan.blocked"), true}, {Say("quota-plan.removed"), true}}};
  const auto add = [&](const char* name, double blocked) {
    table.rows.push_back(
        {{Say(name), AmountCell(blocked),
          FinePercentCell(ShareOf(usage.today.all.alone - blocked, usage.today.all.alone))}});
  };
  add("quota-plan.today", usage.today.all.alone);
  add("quota-plan.planned-alone", usage.planned.all.alone);
  add("quota-plan.borrowing-alone", usage.today.all.with_borrowing);
  add("quota-plan.both", usage.planned.all.with_borrowing);
  return {Say("quota-plan.usage"), {idle, judged, std::move(table)}};
}

}  // namespace

Document QuotaPlanDocument(const TriedPlan& report, const std::vector<Finding>& findings) {
  const Paragraph how{
      .body = Say(report.system == QueueSystem::kKueue ? "quota-plan.use-kueue" : "quota-plan.use-volcano")};
  Document document{.title = Say("quota-plan.title"),
                    .sections = {{"", {PlanConclusion(report), PlannedTeamsTable(report), how}}}};
  if (report.usage) document.sections.push_back(UsageSection(*report.usage));
  if (!report.replays.empty()) {
    const Paragraph judged{.body = Say(report.until ? "quota-plan.held-out" : "quota-plan.in-sample",
                                       {{"time", report.until.value_or(Time())}})};
    Section& section =
        document.sections.emplace_back(Section{Say("replay.title"), {PoliciesTable(report.replays)}});
    if (report.basis == PlanBasis::kJobs) section.blocks.emplace_back(judged);
  }
  Append(document.sections, FindingSections(findings, false));
  return document;
}

}  // namespace gpuplan::replay
