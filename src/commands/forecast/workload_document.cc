#include "analysis/serving/findings.h"
#include "commands/forecast/views.h"
#include "commands/outcome.h"
#include "report/words.h"

namespace gpuplan {
namespace {

using serving::TriedAction;

// With the conclusion above them and a prompt below, these fit 24 lines of 80 columns.
constexpr size_t kPoolsOnOneScreen = 5;
constexpr size_t kActionsOnOneScreen = 3;
constexpr size_t kMostFindingsShown = 30;

std::vector<std::string> SentencesOfFirst(const serving::Report& report) {
  const Forecast& forecast = report.forecast;
  const PoolForecast* first = forecast.FirstBottleneck();
  if (!report.IsJudged()) return {Say("forecast.unjudged")};
  if (first == nullptr) {
    const auto serves = [&](size_t at) { return report.entries[at].service.Serves(); };
    return {Say(std::ranges::any_of(report.ranking, serves) ? "forecast.nothing-breaks"
                                                            : "forecast.nothing-serves")};
  }
  const Severity risk = first->projection.risk;
  const serving::Entry* limiter = report.LimiterOf(*first);
  if (limiter == nullptr || !limiter->prospect) {
    return {Say(risk == Severity::kCritical ? "forecast.first-past" : "forecast.first",
                PoolArguments(*first, forecast.scenario))};
  }
  const char* id = forecast.Risk() < Severity::kRisk ? "forecast.workload-holds" : "forecast.workload-first";
  if (risk == Severity::kCritical) id = "forecast.workload-past";
  if (limiter->prospect->breaks && limiter->prospect->breaks->stop == serving::Stop::kLost) {
    id = "rule.workload-stranded.message";
  }
  if (limiter->service.is_launch) id = "forecast.launch-first";
  std::vector<std::string> sentences = {
      Say(id, serving::WorkloadArguments(limiter->service, limiter->cluster, *limiter->prospect))};
  if (const std::optional<Duration> time = report.VerdictOf(*first)->saturates_in; time > Duration::zero()) {
    sentences.push_back(Say("forecast.saturates", {{"time", time.value_or(Duration())}}));
  }
  return sentences;
}

std::optional<std::string> SentenceOfLoss(const serving::Report& report) {
  if (report.losses.empty() || !report.IsJudged()) return std::nullopt;
  std::vector<std::string> names;
  names.reserve(report.losses.size());
  for (const serving::Loss& loss : report.losses) names.push_back(loss.name);
  const char* id = report.IsEachMeasured() ? "forecast.loss-survived" : "forecast.loss-unknown";
  if (report.forecast.Risk() == Severity::kRisk) id = "forecast.loss-survived-today";
  if (report.forecast.Risk() == Severity::kCritical) id = "forecast.loss-fatal";
  return Say(id, {{"names", JoinSome(names)}});
}

std::optional<std::string> SentenceOfLaunch(const serving::Report& report) {
  for (const serving::Entry& entry : report.entries) {
    if (!entry.service.is_launch || !entry.prospect || entry.prospect->headroom.risk >= Severity::kRisk) {
      continue;
    }
    return Say("forecast.launch-fits",
               serving::WorkloadArguments(entry.service, entry.cluster, *entry.prospect));
  }
  return std::nullopt;
}

Paragraph WorkloadVerdict(const serving::Report& report, const View& view) {
  std::vector<std::string> sentences;
  for (const std::optional<std::string>& lead : {SentenceOfLoss(report), SentenceOfLaunch(report)}) {
    if (lead) sentences.push_back(*lead);
  }
  Append(sentences, SentencesOfFirst(report));
  if (!view.complete) sentences.push_back(Say("forecast.incomplete"));
  const Span risk = SeverityCell(report.IsJudged() ? report.forecast.Risk() : std::nullopt);
  return {{Say("forecast.risk", {{"risk", risk.text}}), risk.tone}, Join(sentences, " ")};
}

std::string PlanSummary(const serving::Report& report) {
  const serving::Advice& advice = report.advice;
  const bool is_chosen = std::ranges::any_of(
      advice.actions, [](const TriedAction& action) { return action.is_taken != action.is_recommended; });
  if (is_chosen) return Say("forecast.plan-taken", {{"risk", SeverityCell(report.RiskWithActions()).text}});
  Message cost{"forecast.plan-unpriced"};
  if (advice.cost_per_month) {
    cost = {*advice.cost_per_month > 0 ? "forecast.plan-cost" : "forecast.plan-free",
            {{"cost", Money{std::round(*advice.cost_per_month), report.currency}}}};
  }
  return Say(advice.absorbs ? "forecast.plan-absorbs" : "forecast.plan-sheds", {{"cost", cost}});
}

const char* EffectOf(const TriedAction& action, const serving::Report& report) {
  if (action.type == ActionType::kThrottle) return "action.tried-throttle";
  const serving::PoolVerdict* verdict = FindOrNull(report.verdicts, action.cluster + "/" + action.move.pool);
  if (verdict != nullptr && verdict->headroom.breaks_at >= action.absorbs_growth - kTolerance) {
    return "action.tried-enables";
  }
  return action.tried_with.empty() ? "action.tried" : "action.tried-with";
}

Item TriedActionItem(const TriedAction& action, const serving::Report& report, bool is_brief) {
  Item item{{Say(TermOf("action-type", action.type)) + ":", Say(action.description)}};
  if (is_brief) return item;

  item.details = {Say(EffectOf(action, report), {{"pool", action.cluster + "/" + action.move.pool},
                                                 {"absorbs", Ratio{action.absorbs_growth}},
                                                 {"count", action.tried_with.size()},
                                                 {"confidence", TermOf("confidence", action.confidence)}}),
                  "--take " + ShellQuote(action.id)};
  return item;
}

std::vector<Block> BriefPlan(const serving::Report& report) {
  ItemList list;
  size_t count = 0;
  for (const TriedAction& action : report.advice.actions) {
    if (action.is_taken && ++count <= kActionsOnOneScreen) {
      list.items.push_back(TriedActionItem(action, report, true));
    }
  }
  if (count == 0 && !report.forecast.actions.empty()) {
    list.items.push_back(LinearActionItem(report.forecast.actions.front(), report.forecast));
    return {std::move(list)};
  }
  if (count == 0) return {};
  const std::string more =
      count > kActionsOnOneScreen ? " " + Say("forecast.plan-more", {{"count", count}}) : "";
  return {Paragraph{.body = PlanSummary(report) + more}, std::move(list)};
}

// That of the pool which tops the linear score, else that of the first bottleneck.
std::optional<Message> MainDisagreement(const serving::Report& report) {
  const PoolForecast* first = report.forecast.FirstBottleneck();
  for (const std::string& name :
       {report.linear_first.value_or(""), first != nullptr ? first->FullName() : ""}) {
    const serving::PoolVerdict* verdict = FindOrNull(report.verdicts, name);
    if (verdict != nullptr && verdict->disagreement) return verdict->disagreement;
  }
  return std::nullopt;
}

Paragraph BriefFootnote(const serving::Report& report, const View& view) {
  std::vector<std::string> sentences;
  if (const size_t pools = report.forecast.pools.size(); pools > kPoolsOnOneScreen) {
    sentences.push_back(Say("forecast.more-pools", {{"count", pools - kPoolsOnOneScreen}}));
  }
  const auto caveat = std::ranges::find_if(
      view.findings, [](const Finding& each) { return !each.rule.starts_with("workload-"); });
  if (report.forecast.Risk() < Severity::kRisk && caveat != view.findings.end()) {
    sentences.push_back(Word(*caveat).message);
  }
  if (const std::optional<Message> differs = MainDisagreement(report)) sentences.push_back(Say(*differs));
  sentences.push_back(Say("forecast.see-more"));
  return {.body = {Join(sentences, " "), Tone::kMuted}};
}

Section FindingsOfWorkloads(const View& view) {
  ItemList list{.numbered = true};
  for (const Finding& finding :
       std::span(view.findings).first(std::min(view.findings.size(), kMostFindingsShown))) {
    list.items.push_back(FindingItem(finding));
  }
  if (list.items.empty()) list.items.push_back({.text = {.body = Say("forecast.no-findings")}});
  Section section{Say("forecast.main-findings"), {std::move(list)}};
  if (view.findings.size() > kMostFindingsShown) {
    section.blocks.emplace_back(Paragraph{
        .body = {Say("forecast.more-workloads", {{"count", view.findings.size() - kMostFindingsShown}}),
                 Tone::kMuted}});
  }
  return section;
}

// Why each pool that breaks does, or else the first, and where the linear method says otherwise.
std::vector<Section> CausesOfWorkloads(const serving::Report& report) {
  ItemList causes;
  ItemList differences;
  for (const PoolForecast& pool : report.forecast.pools) {
    const serving::PoolVerdict* verdict = report.VerdictOf(pool);
    if (verdict != nullptr && verdict->disagreement) {
      differences.items.push_back({.text = {.body = Say(*verdict->disagreement)}});
    }
    const serving::Entry* limiter = report.LimiterOf(pool);
    if (limiter == nullptr || !limiter->prospect ||
        (!causes.items.empty() && pool.projection.risk < Severity::kRisk)) {
      continue;
    }
    const Arguments about =
        serving::WorkloadArguments(limiter->service, limiter->cluster, *limiter->prospect);
    const Constraint constraint = pool.projection.constraint.value_or(Constraint{});
    causes.items.push_back(
        {{Say("cause.title", {{"number", causes.items.size() + 1}}), Say("cause.limiter", about)},
         {Say("report.evidence", {{"text", Say("evidence.workload", about)}}),
          Say("report.impact", {{"text", Say(TermOf("workload-impact", constraint))}})}});
  }
  if (causes.items.empty()) causes.items.push_back({.text = {.body = Say("action.none")}});
  std::vector<Section> sections = {{Say("forecast.causes"), {std::move(causes)}}};
  if (!differences.items.empty()) {
    sections.push_back({Say("forecast.differences"), {std::move(differences)}, true});
  }
  return sections;
}

// What is recommended is immediate, and the other ways are for later.
ItemList ActionsOfUrgency(Urgency urgency, const serving::Report& report) {
  ItemList list;
  for (const TriedAction& action : report.advice.actions) {
    if (urgency == (action.is_recommended ? Urgency::kImmediate : Urgency::kLater)) {
      list.items.push_back(TriedActionItem(action, report, false));
    }
  }
  for (const Action& action : report.forecast.actions) {
    if (action.urgency == urgency) list.items.push_back(LinearActionItem(action, report.forecast));
  }
  const auto add_plain = [&](std::string_view id) { list.items.push_back({.text = {.body = Say(id)}}); };
  if (urgency == Urgency::kImmediate && !report.IsEachMeasured()) add_plain("action.get-data");
  const auto scales_up = [](const serving::Entry& each) {
    return each.prospect && each.prospect->min_replicas;
  };
  if (urgency == Urgency::kMonitor && std::ranges::any_of(report.entries, scales_up)) {
    add_plain("action.scale-ahead");
  }
  if (list.items.empty()) add_plain(urgency == Urgency::kMonitor ? "action.watch-normal" : "action.none");
  return list;
}

std::vector<Section> ActionsOfWorkloads(const serving::Report& report) {
  std::vector<Section> sections = {{Say("forecast.actions")}};
  if (!report.advice.actions.empty()) sections[0].blocks.emplace_back(Paragraph{.body = PlanSummary(report)});
  const bool has_other_ways = !std::ranges::all_of(report.advice.actions, &TriedAction::is_recommended);
  for (const Urgency urgency : AllOf<Urgency>()) {
    Section& section = sections.emplace_back(Section{Say(TermOf("urgency", urgency)), {}, true});
    if (urgency == Urgency::kLater && has_other_ways) {
      section.blocks.emplace_back(Paragraph{.body = Say("forecast.other-ways")});
    }
    section.blocks.emplace_back(ActionsOfUrgency(urgency, report));
  }
  return sections;
}

std::optional<BandChart> ChartOfLoad(const serving::Entry* entry) {
  const LoadChart load = entry != nullptr ? LoadChartOf(*entry) : LoadChart();
  if (entry == nullptr || load.past.size() < 2) return std::nullopt;
  BandChart chart{.step = Duration::max(),
                  .past_label = Say(load.is_rate ? "forecast.chart-rate" : "forecast.chart-busy",
                                    {{"workload", entry->service.ShortText()}}),
                  .future_label = Say("trend.forecast"),
                  .band_label = Say("trend.upper"),
                  .limit = load.limit,
                  .limit_label = Say("forecast.chart-breaks")};
  for (const auto& [time, value] : load.past) {
    if (!chart.past.empty()) chart.step = std::min(chart.step, time - chart.past.back().time);
    chart.past.push_back({time, value});
  }
  for (const auto& [time, value, upper] : load.future) chart.future.push_back({time, value, upper});
  return chart;
}

}  // namespace

Document WorkloadDocument(const serving::Report& report, const serving::Entry* charted,
                          const std::vector<FollowUp>& follow_ups, const View& view) {
  const Forecast& forecast = report.forecast;
  Document document{.title = report.horizon
                                 ? Say("forecast.title-horizon", {{"horizon", *report.horizon}})
                                 : Say("forecast.title", {{"growth", Ratio{forecast.scenario.growth}}})};
  std::vector<Section>& sections = document.sections;
  sections.push_back({view.brief ? "" : Say("forecast.conclusion"), {WorkloadVerdict(report, view)}});
  Append(sections[0].blocks, BriefPlan(report));
  if (forecast.pools.empty()) return document;
  if (view.brief) {
    Append(sections[0].blocks, {PoolRanking(report, kPoolsOnOneScreen), BriefFootnote(report, view)});
    return document;
  }
  if (report.IsJudged()) sections[0].blocks.emplace_back(BreakingPoints(forecast));
  if (std::optional<BandChart> chart =
          ChartOfLoad(charted != nullptr ? charted : report.LimiterOf(forecast.pools.front()))) {
    sections[0].blocks.emplace_back(*std::move(chart));
  }
  Append(sections, KeyMetrics(report));
  Append(sections, WorkloadTables(report));
  sections.push_back(FindingsOfWorkloads(view));
  Append(sections, CausesOfWorkloads(report));
  Append(sections, ActionsOfWorkloads(report));
  sections.push_back(FollowUpSection(follow_ups));
  return document;
}

}  // namespace gpuplan
