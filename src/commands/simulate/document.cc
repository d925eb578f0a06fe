#include "commands/outcome.h"
#include "commands/simulate/views.h"
#include "commands/twin_support.h"

namespace gpuplan {
namespace {

constexpr size_t kBriefSimulationRows = 12;

Span BeforeAndAfter(const QueueLimit& limit, int64_t (*figure)(const QueueLimit::Side&), bool is_toned) {
  const auto text = [&](const std::optional<QueueLimit::Side>& side) {
    return side ? limit.Text(figure(*side)) : "-";
  };
  if (text(limit.before) == text(limit.after)) return text(limit.after);
  const bool falls = limit.before && (!limit.after || figure(*limit.after) < figure(*limit.before));
  return {text(limit.before) + " → " + text(limit.after),
          is_toned ? (falls ? Tone::kWatch : Tone::kGood) : Tone::kPlain};
}

Section LimitsSection(const std::vector<QueueLimit>& limits, const View& view) {
  using Side = QueueLimit::Side;
  Table table{{{Say("column.queue")},
               {Say("column.flavor"), false, 2},
               {Say("column.resource")},
               {Say("column.nominal"), true},
               {Say("column.guarantee"), true},
               {Say("column.ceiling"), true},
               {Say("column.in-use"), true, 1}}};
  const bool has_gpus = std::ranges::any_of(limits, &QueueLimit::IsOfGpus);
  for (const QueueLimit& limit : limits) {
    if (has_gpus && !limit.IsChanged() && !limit.IsOfGpus()) continue;
    table.rows.push_back({{limit.queue, limit.flavor, limit.resource,
                           BeforeAndAfter(
                               limit, [](const Side& side) { return side.bounds.nominal; }, true),
                           BeforeAndAfter(
                               limit, [](const Side& side) { return side.bounds.guarantee; }, true),
                           BeforeAndAfter(
                               limit, [](const Side& side) { return side.bounds.ceiling; }, true),
                           BeforeAndAfter(limit, [](const Side& side) { return side.used; }, false)}});
  }
  Section section = ShortSection("simulate.limits", std::move(table), view);
  section.blocks.emplace_back(Paragraph{.body = {Say("simulate.limits-help"), Tone::kMuted}});
  return section;
}

Section StartedSection(const std::vector<JobFate>& started, const View& view) {
  Table table{{{Say("column.workload")},
               {Say("column.queue"), false, 1},
               {Say("column.pods"), true, 3},
               {Say("column.gpus"), true},
               {Say("column.nodes"), false, 2}}};
  for (const JobFate& fate : started) {
    const bool is_partial = fate.state == TwinJob::State::kPartial;
    table.rows.push_back(
        {{fate.name.Text(), fate.borrows ? Say("simulate.borrowing", {{"queue", fate.queue}}) : fate.queue,
          is_partial ? fmt::format("{}/{}", fate.running_pods, fate.pods) : std::to_string(fate.pods),
          SizeText(fate.size), fate.nodes.empty() ? UnknownCell() : CountsText(fate.nodes)}});
  }
  return ShortSection("simulate.started", std::move(table), view);
}

Section EvictedSection(const std::vector<Evicted>& evicted, const View& view) {
  Table table{{{Say("column.workload")},
               {Say("column.gpus"), true},
               {Say("column.hours-lost"), true},
               {Say("column.then")},
               {Say("column.why")}}};
  for (const Evicted& each : evicted) {
    table.rows.push_back(
        {{each.name.Text(),
          SizeText(each.loss.held),
          AmountCell(each.loss.gpu_hours),
          {Say(TermOf("job-state", each.state)),
           each.state == TwinJob::State::kRunning ? Tone::kPlain : Tone::kWatch},
          Say(TermOf("eviction", each.loss.cause), {{"name", each.by ? each.by->Text() : ""}})}});
  }
  return ShortSection("simulate.evicted", std::move(table), view);
}

std::string AtLimitText(const JobFate& fate) {
  if (fate.starts_at_limit == true) {
    return fate.new_nodes.empty() ? Say("simulate.starts-on-arriving")
                                  : Say("simulate.starts-at-limit", {{"names", CountsText(fate.new_nodes)}});
  }
  return Say(fate.starts_at_limit ? "simulate.not-at-limit" : "simulate.unknown-at-limit",
             {{"text", SayReasons(fate.limit_reasons)}});
}

Section WaitingSection(const Simulation& simulation, const View& view) {
  ItemList list;
  for (const JobFate& fate : simulation.waiting) {
    if (view.brief && list.items.size() == kBriefSimulationRows) break;
    const Arguments arguments = {{"state", TermOf("job-state", fate.state)},
                                 {"size", SizeText(fate.size)},
                                 {"pods", fate.pods},
                                 {"running", fate.running_pods}};
    Item item{{fate.name.Text(), Say("simulate.waiting-job", arguments)}, {SayReasons(fate.reasons)}};
    if (!simulation.pools.empty() && fate.state != TwinJob::State::kQueued) {
      item.details.push_back(AtLimitText(fate));
    }
    list.items.push_back(std::move(item));
  }
  const size_t more = simulation.waiting.size() - list.items.size();
  Section section{Say("simulate.waiting"), {std::move(list)}};
  if (more > 0) {
    section.blocks.emplace_back(Paragraph{.body = {Say("simulate.more", {{"count", more}}), Tone::kMuted}});
  }
  return section;
}

Section NodePoolsSection(const std::vector<PoolRoom>& pools, const View& view) {
  Table table{{{Say("column.pool")},
               {Say("column.nodes"), true},
               {Say("column.gpus"), true},
               {Say("column.at-limit"), true},
               {Say("column.new-nodes"), true}}};
  for (const PoolRoom& pool : pools) {
    table.rows.push_back({{pool.name, CountCell(pool.nodes), CountCell(pool.gpus),
                           pool.limits.empty() && !pool.gpus_at_limit ? Say("simulate.no-limit")
                                                                      : CountCell(pool.gpus_at_limit),
                           CountCell(pool.new_nodes)}});
  }
  return ShortSection("simulate.pools", std::move(table), view);
}

Section StepsSection(const std::vector<StepResult>& steps) {
  Table table{{{Say("column.step"), true},
               {Say("column.action")},
               {Say("column.admitted")},
               {Say("column.preempted")},
               {Say("column.pending"), true}}};
  for (const StepResult& step : steps) {
    std::vector<std::string> preempted;
    for (const StepResult::Preemption& each : step.preempted) {
      const std::string text =
          each.by.empty() ? each.name : Say("simulate.preempted-by", {{"name", each.name}, {"by", each.by}});
      if (!Has(preempted, text)) preempted.push_back(text);
    }
    const auto pending = std::ranges::count_if(
        step.workloads, [](const StepResult::Standing& each) { return !each.admission; });
    table.rows.push_back({{CountCell(std::ssize(table.rows) + 1),
                           fmt::format("{} {}", NameOf(step.action), step.name),
                           JoinSome(step.admitted, 6),
                           {JoinSome(preempted, 6), Tone::kWatch},
                           CountCell(pending)}});
  }
  return {"", {std::move(table)}};
}

Section StillPendingSection(const StepResult& last) {
  ItemList list;
  for (const StepResult::Standing& each : last.workloads) {
    if (!each.admission) list.items.push_back({{each.name + ":", SayReasons(each.reasons)}});
  }
  return {Say("simulate.waiting"), {std::move(list)}};
}

Section VerdictSection(const SimulateResult& result) {
  const Simulation& simulation = result.simulation;
  Span lead = SeverityCell(result.verdict);
  lead.text += ":";
  const Term confidence = TermOf("confidence", result.confidence);
  if (simulation.changes.empty()) {
    return {"",
            {Paragraph{.body = Say("simulate.no-change", {{"confidence", confidence}})},
             Paragraph{.body = {Say("simulate.give-change"), Tone::kMuted}}}};
  }
  std::vector<std::string> changes;
  changes.reserve(simulation.changes.size());
  for (const Message& change : simulation.changes) changes.push_back(Say(change));
  const Eviction loss = simulation.TotalLoss();
  const Arguments now = {{"started", simulation.started.size()},
                         {"evicted", simulation.evicted.size()},
                         {"waiting", simulation.waiting.size()},
                         {"hours", AmountCell(loss.gpu_hours).text}};
  return {
      "",
      {Paragraph{.body = Join(changes, " ")},
       Paragraph{lead, Say(TermOf("verdict", result.verdict), {{"confidence", confidence}})},
       Paragraph{.body = Say(simulation.evicted.empty() ? "simulate.now" : "simulate.now-evicting", now)}}};
}

}  // namespace

Document SimulateDocument(const SimulateResult& result, const View& view) {
  const Simulation& simulation = result.simulation;
  Document document{.title = Say("simulate.title", {{"cluster", simulation.cluster}})};
  std::vector<Section>& sections = document.sections;
  sections.push_back(result.steps ? StepsSection(*result.steps) : VerdictSection(result));
  ItemList findings;
  for (const Finding& finding : view.findings) findings.items.push_back(FindingItem(finding));
  if (!findings.items.empty()) sections.push_back({Say("report.findings"), {std::move(findings)}});
  if (result.steps && !result.steps->empty()) {
    Section pending = StillPendingSection(result.steps->back());
    if (!std::get<ItemList>(pending.blocks.front()).items.empty()) sections.push_back(std::move(pending));
  }
  if (!simulation.limits.empty()) sections.push_back(LimitsSection(simulation.limits, view));
  if (!simulation.started.empty()) sections.push_back(StartedSection(simulation.started, view));
  if (!simulation.evicted.empty()) sections.push_back(EvictedSection(simulation.evicted, view));
  if (!simulation.waiting.empty()) sections.push_back(WaitingSection(simulation, view));
  if (!simulation.pools.empty()) sections.push_back(NodePoolsSection(simulation.pools, view));
  if (view.brief && view.assumptions > 0) {
    sections.push_back(
        {"",
         {Paragraph{.body = {Say("report.more-assumptions", {{"count", view.assumptions}}), Tone::kMuted}}}});
  }
  return document;
}

}  // namespace gpuplan
