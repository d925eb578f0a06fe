#include "commands/forecast/views.h"
#include "commands/outcome.h"
#include "report/words.h"

namespace gpuplan {
namespace {

// With the conclusion above it and a prompt below, the table fits 24 lines of 80 columns.
constexpr size_t kMostPoolsInBrief = 9;

Arguments With(Arguments arguments, const PoolForecast& pool, const Forecast& forecast) {
  Append(arguments, PoolArguments(pool, forecast.scenario));
  return arguments;
}

std::vector<std::string> Conclusion(const Forecast& forecast) {
  const PoolForecast* first = forecast.FirstBottleneck();
  if (first == nullptr) return {Say(forecast.Risk() ? "forecast.no-load" : "forecast.unjudged")};
  const auto is_past = [](const PoolForecast* pool) { return pool->projection.risk == Severity::kCritical; };
  const char* about_first = is_past(first) ? "forecast.first-past" : "forecast.first";
  if (forecast.Risk() < Severity::kRisk) about_first = "forecast.first-holds";
  std::vector<std::string> sentences = {Say(about_first, With({}, *first, forecast))};
  if (const PoolForecast* earliest = forecast.Earliest(); earliest != first) {
    sentences.push_back(Say(is_past(earliest) ? "forecast.earliest-past" : "forecast.earliest",
                            With({}, *earliest, forecast)));
  }

  return sentences;
}

// Of the actions for the pool at the greatest risk, the first that deals with all the growth.
const Action* PrimaryAction(const Forecast& forecast) {
  if (forecast.actions.empty()) return nullptr;
  const auto risk = [&](const Action& action) { return forecast.pools[action.pool].projection.risk; };
  const auto first = std::ranges::max_element(forecast.actions, {}, risk);
  const auto enough = std::find_if(first, forecast.actions.end(), [&](const Action& action) {
    return action.pool == first->pool &&
           (action.type == ActionType::kThrottle || action.absorbs_growth > forecast.scenario.growth);
  });
  return &*(enough != forecast.actions.end() ? enough : first);
}

Span ActionLead(const Action& action) { return Say(TermOf("action-type", action.type)) + ":"; }

std::vector<Block> Conclusion(const Forecast& forecast, const View& view) {
  std::vector<std::string> sentences = Conclusion(forecast);
  if (forecast.FirstBottleneck() != nullptr && forecast.actions.empty() && view.findings.empty()) {
    sentences.push_back(Say("forecast.no-action"));
  }
  if (!view.complete) sentences.push_back(Say("forecast.incomplete"));
  const Span risk = SeverityCell(forecast.Risk());
  std::vector<Block> blocks = {
      Paragraph{{Say("forecast.risk", {{"risk", risk.text}}), risk.tone}, Join(sentences, " ")}};
  if (const Action* action = PrimaryAction(forecast)) {
    blocks.emplace_back(Paragraph{
        ActionLead(*action), action->type == ActionType::kThrottle
                                 ? Say(action->description)
                                 : Say("action.effect-brief", {{"description", Say(action->description)},
                                                               {"absorbs", Ratio{action->absorbs_growth}}})});
  }
  // A pool that holds by the method may not hold in fact, and the first screen must say so.
  const auto caveat = std::ranges::find_if(
      view.findings, [](const Finding& finding) { return !finding.rule.starts_with("pool-"); });
  if (forecast.Risk() < Severity::kRisk && caveat != view.findings.end()) {
    blocks.emplace_back(Paragraph{{Say("forecast.caveat"), Tone::kWatch}, Word(*caveat).message});
  }
  return blocks;
}

Paragraph Footnote(const Forecast& forecast) {
  std::vector<std::string> sentences;
  if (forecast.pools.size() > kMostPoolsInBrief) {
    sentences.push_back(Say("forecast.more-pools", {{"count", forecast.pools.size() - kMostPoolsInBrief}}));
  }
  if (std::ranges::any_of(forecast.pools, [](const PoolForecast& pool) { return !pool.supplied.empty(); })) {
    sentences.push_back(Say("forecast.has-supplied"));
  }
  std::vector<std::string> without_qps;
  for (const ClusterForecast& cluster : forecast.clusters) {
    if (!cluster.qps) without_qps.push_back(cluster.name);
  }
  if (!without_qps.empty() && forecast.Risk()) {
    sentences.push_back(Say("forecast.without-qps", {{"names", JoinSome(without_qps, 2)}}));
  }
  sentences.push_back(Say("forecast.see-details"));
  return {.body = {Join(sentences, " "), Tone::kMuted}};
}

std::vector<Section> MainFindings(const Forecast& forecast, const PoolForecast& first, const View& view) {
  const Arguments about = With({}, first, forecast);
  const auto impact = Say(
      "report.impact", {{"text", Say(TermOf("impact", first.projection.constraint.value_or(Constraint{})))}});
  ItemList main{.numbered = true};
  ItemList other;
  for (const Finding& finding : view.findings) {
    const bool leads =
        main.items.empty() && finding.subject == first.FullName() && finding.rule.starts_with("pool-");
    (leads ? main : other).items.push_back(FindingItem(finding));
  }
  if (main.items.empty()) {
    main.items.push_back({.text = {.body = Say("forecast.finding-holds", about)}, .details = {""}});
  }
  main.items[0].details.back() = impact;  // In place of the fix, which has its own section.

  const auto judged = std::ranges::count_if(forecast.pools, &PoolForecast::Judged);
  const auto breaking = std::ranges::count_if(
      forecast.pools, [](const PoolForecast& pool) { return pool.projection.risk >= Severity::kRisk; });
  main.items.push_back(
      {.text = {.body = Say("forecast.finding-count",
                            With({{"judged", judged}, {"breaking", breaking}}, first, forecast))}});
  if (const Action* action = PrimaryAction(forecast)) {
    main.items.push_back({.text = {.body = Say(TermOf("why", action->type))}});
  }

  std::vector<Section> sections = {{Say("forecast.main-findings"), {std::move(main)}}};
  if (!other.items.empty()) sections.push_back({Say("forecast.other-findings"), {std::move(other)}, true});
  return sections;
}

Section Causes(const Forecast& forecast, const PoolForecast& pool) {
  ItemList list;
  const auto add = [&](std::string_view cause, std::string_view evidence, std::string_view impact,
                       Arguments more = {}) {
    const Arguments about = With(std::move(more), pool, forecast);
    list.items.push_back({{Say("cause.title", {{"number", list.items.size() + 1}}), Say(cause, about)},
                          {Say("report.evidence", {{"text", Say(evidence, about)}}),
                           Say("report.impact", {{"text", Say(impact, about)}})}});
  };
  const Constraint constraint = pool.projection.constraint.value_or(Constraint{});
  add(TermOf("cause", constraint).id, TermOf("evidence", constraint).id, TermOf("impact", constraint).id);
  if (!pool.demand.workloads.empty()) {
    const PoolWorkload& largest = pool.demand.workloads.front();
    add("cause.workload", "cause.workload-evidence",
        pool.demand.HasAutoscaler() ? "cause.workload-autoscaled" : "cause.workload-fixed",
        {{"workload", fmt::format("{} ({})", largest.name, largest.ns)},
         {"units", largest.units},
         {"replicas", largest.replicas},
         {"extra", pool.demand.AutoscaledUnits()},
         {"free", std::max(0.0, pool.load.total - pool.load.allocated)}});
  }
  const auto route = std::ranges::find_if(forecast.actions, [](const Action& action) {
    return action.pool == 0 && action.type == ActionType::kRoute;
  });
  if (pool.demand.pending_units > 0) {
    add("cause.pending", "cause.pending-evidence", "cause.pending-impact");
  } else if (route != forecast.actions.end()) {
    const PoolForecast& other = forecast.pools[route->target.value_or(0)];
    add("cause.uneven", "cause.uneven-evidence", "cause.uneven-impact",
        {{"own", Ratio{Headroom(pool.load)}},
         {"other", other.FullName()},
         {"theirs", Ratio{Headroom(other.load)}}});
  }
  return {Say("forecast.causes"), {std::move(list)}};
}

std::vector<Section> RecommendedActions(const Forecast& forecast) {
  std::vector<Section> sections = {{Say("forecast.actions")}};
  for (const Urgency urgency : AllOf<Urgency>()) {
    ItemList list;
    const auto add_plain = [&](std::string_view id) { list.items.push_back({.text = {.body = Say(id)}}); };
    for (const Action& action : forecast.actions) {
      if (action.urgency == urgency) list.items.push_back(LinearActionItem(action, forecast));
    }
    if (urgency == Urgency::kImmediate && !std::ranges::all_of(forecast.pools, &PoolForecast::Judged)) {
      add_plain("action.get-data");
    }
    if (list.items.empty()) add_plain(urgency == Urgency::kMonitor ? "action.watch-normal" : "action.none");
    sections.push_back({Say(TermOf("urgency", urgency)), {std::move(list)}, true});
  }
  return sections;
}

}  // namespace

Section FollowUpSection(const std::vector<FollowUp>& follow_ups) {
  ItemList list{.numbered = true};
  for (const FollowUp& follow_up : follow_ups) {
    list.items.push_back({.text = {.body = Say(follow_up.question)}, .command = follow_up.command});
  }
  return {Say("forecast.follow-ups"), {std::move(list)}};
}

Item LinearActionItem(const Action& action, const Forecast& forecast) {
  const Arguments effect = {{"absorbs", Ratio{action.absorbs_growth}},
                            {"confidence", TermOf("confidence", action.confidence)}};
  return {{ActionLead(action), Say(action.description)},
          {Say("action.effect", With(effect, forecast.pools[action.pool], forecast))}};
}

Document ForecastDocument(const serving::Report& report, const std::vector<FollowUp>& follow_ups,
                          const View& view) {
  const Forecast& forecast = report.forecast;
  Document document{.title = Say("forecast.title", {{"growth", Ratio{forecast.scenario.growth}}})};
  std::vector<Section>& sections = document.sections;
  sections.push_back({view.brief ? "" : Say("forecast.conclusion"), Conclusion(forecast, view)});
  if (forecast.pools.empty()) return document;
  if (view.brief) {
    Append(sections[0].blocks, {PoolRanking(report, kMostPoolsInBrief), Footnote(forecast)});
    return document;
  }
  if (forecast.Risk()) sections[0].blocks.emplace_back(BreakingPoints(forecast));
  Append(sections, KeyMetrics(report));
  if (const PoolForecast* first = forecast.FirstBottleneck()) {
    Append(sections, MainFindings(forecast, *first, view));
    sections.push_back(Causes(forecast, *first));
  }
  Append(sections, RecommendedActions(forecast));
  sections.push_back(FollowUpSection(follow_ups));
  return document;
}

}  // namespace gpuplan
