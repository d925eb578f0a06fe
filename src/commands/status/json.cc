#include "commands/status/views.h"
#include "report/words.h"

namespace gpuplan::status {
namespace {

// One matter may stand for thousands of findings.
constexpr size_t kMostRelated = 20;

Json WholeCents(std::optional<double> amount) {
  return amount ? Json(std::round(*amount * 100) / 100) : Json();
}

Json JobsJson(const std::vector<JobName>& jobs) {
  return Json::ArrayOf(jobs, [](const JobName& job) {
    return Json::Object{{"namespace", job.ns}, {"workload", job.workload}};
  });
}

Json EffectJson(const Relief& relief) {
  return Json::Object{{"frees", JobsJson(relief.holders)},
                      {"repairs", Json::OrNull(relief.release.node)},
                      {"starts", JobsJson(relief.starts)},
                      {"evicts", JobsJson(relief.evicts)},
                      {"pools", Json::ArrayOf(relief.gain.shifts, [](const serving::Gain::Shift& shift) {
                         return Json::Object{{"name", shift.pool},
                                             {"breaksAtGrowth", shift.from},
                                             {"breaksAtGrowthAfter", shift.to}};
                       })}};
}

Json::Object ConcernFields(const Concern& concern, std::optional<double> cost) {
  const Finding& finding = concern.finding;
  return {{"area", NameOf(concern.area)},         {"rule", finding.rule},
          {"severity", NameOf(finding.severity)}, {"subject", finding.subject},
          {"message", Word(finding).message},     {"costPerMonth", WholeCents(cost)}};
}

Json RelatedJson(const std::pair<Tie, Concern>& related) {
  const std::optional<Money>& cost = related.second.finding.cost_per_month;
  Json::Object fields = ConcernFields(related.second, cost ? std::optional(cost->amount) : std::nullopt);
  fields.emplace_back("tie", NameOf(related.first));
  return fields;
}

Json MatterJson(const Briefing& briefing, size_t at) {
  const Matter& matter = briefing.picture.matters[at];
  const Finding& finding = matter.lead.finding;
  const WordedFinding worded = Word(finding);
  Json::Object fields = {{"rank", at + 1}};
  Append(fields, ConcernFields(matter.lead, matter.cost_per_month));
  const std::span related(matter.related.data(), std::min(matter.related.size(), kMostRelated));
  Append(fields,
         {{"currency", briefing.picture.currency},
          {"cluster", Json::OrNull(finding.about.cluster)},
          {"node", Json::OrNull(finding.about.node)},
          {"pool", Json::OrNull(finding.about.pool)},
          {"namespace", Json::OrNull(finding.about.ns)},
          {"workload", Json::OrNull(finding.about.workload)},
          {"team", Json::OrNull(finding.team)},
          {"contact", Json::OrNull(finding.contact)},
          {"evidence", worded.evidence},
          {"fix", worded.fix},
          {"actions", Json::ArrayOf(matter.lead.actions, [](const Message& each) { return Say(each); })},
          {"command", briefing.commands[at]},
          {"effects", Json::ArrayOf(matter.reliefs, EffectJson)},
          {"related", Json::ArrayOf(related, RelatedJson)},
          {"relatedCount", matter.related.size()}});
  return fields;
}

Json AreaJson(const Briefing& briefing, Area area) {
  const AreaState& state = briefing.picture.areas.at(area);
  const std::optional<Severity> risk = state.Risk();
  Json::Object fields = {{"name", NameOf(area)},
                         {"severity", risk ? Json(NameOf(*risk)) : Json()},
                         {"findings", risk ? Json(state.findings) : Json()},
                         {"complete", state.complete},
                         {"command", briefing.area_commands.at(area)}};
  if (state.unjudged) {
    fields.emplace_back("unjudged", Json::Object{{"message", Say(state.unjudged->cause)},
                                                 {"remedy", Say(state.unjudged->remedy)}});
  }
  return fields;
}

Json PictureSummary(const Picture& picture) {
  const Waste* waste = picture.waste.get();
  const PoolForecast* first = picture.FirstToBreak();
  return Json::Object{
      {"clusters", picture.fleet->clusters.size()},
      {"nodes", picture.gpus.nodes},
      {"gpus", picture.gpus.gpus},
      {"error", picture.gpus.states[State::kError]},
      {"allocatedRatio", picture.gpus.AllocatedRatio()},
      {"windowSeconds", waste != nullptr ? Json(ToSeconds(waste->request.window.Length())) : Json()},
      {"busyRatio", picture.BusyRatio()},
      {"cost", WholeCents(waste != nullptr ? waste->showback.Total().Cost() : std::nullopt)},
      {"idleCostPerMonth", WholeCents(picture.IdleCostPerMonth())},
      {"waitingJobs", picture.waiting_jobs},
      {"breaksAtGrowth", first != nullptr ? Json(first->projection.breaks_at) : Json()},
      {"firstToBreak", first != nullptr ? Json(first->FullName()) : Json()}};
}

}  // namespace

Json::Object BriefingJson(const Briefing& briefing) {
  const Picture& picture = briefing.picture;
  Json::Array items;
  for (size_t at = 0; at < picture.matters.size(); ++at) items.push_back(MatterJson(briefing, at));
  return {{"conclusion", Conclusion(briefing)},
          {"currency", picture.currency},
          {"pricesAssumed", picture.prices_assumed},
          {"summary", PictureSummary(picture)},
          {"items", std::move(items)},
          {"moreItems", briefing.left_out},
          {"areas", Json::ArrayOf(AllOf<Area>(), [&](Area area) { return AreaJson(briefing, area); })}};
}

std::string BriefingOutline() {
  return R"(
    conclusion currency: string, pricesAssumed: boolean,
    summary: {clusters nodes gpus error: integer, waitingJobs: integer?, firstToBreak: string?,
              allocatedRatio windowSeconds busyRatio cost idleCostPerMonth breaksAtGrowth: number?},
    items: [{rank relatedCount: integer, area rule severity subject message evidence fix command currency: string,
             costPerMonth: number?, cluster node pool namespace workload team contact: string?, actions: [string],
             effects: [{frees starts evicts: [{namespace workload: string}], repairs: string?,
                        pools: [{name: string, breaksAtGrowth breaksAtGrowthAfter: number?}]}],
             related: [{area rule severity subject message tie: string, costPerMonth: number?}]}],
    moreItems: integer,
    areas: [{name command: string, severity: string?, findings: integer?, complete: boolean,
             unjudged?: {message remedy: string}}])";
}

DataTable BriefingTable(const Briefing& briefing) {
  DataTable table{{"rank", "severity", "area", "rule", "cluster", "subject", "team", "costPerMonth",
                   "currency", "message", "fix", "command"}};
  for (size_t at = 0; at < briefing.picture.matters.size(); ++at) table.AddRow(MatterJson(briefing, at));
  return table;
}

}  // namespace gpuplan::status
