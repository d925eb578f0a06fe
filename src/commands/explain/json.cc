#include "commands/explain/views.h"
#include "commands/twin_support.h"
#include "report/words.h"

namespace gpuplan {
namespace {

Json JobNameJson(const JobName& name) {
  return Json::Object{{"namespace", name.ns}, {"workload", name.workload}};
}

Json EvictsJson(const std::vector<Evicted>& evicts) {
  return Json::ArrayOf(evicts, [](const Evicted& each) {
    return Json::Object{{"namespace", each.name.ns},
                        {"workload", each.name.workload},
                        {"gpus", each.loss.held.gpus},
                        {"lostGpuHours", each.loss.gpu_hours}};
  });
}

Json SaidJson(const Said& said) {
  const Statement& statement = said.statement;
  return Json::Object{{"object", said.object},
                      {"count", said.count},
                      {"topic", NameOf(statement.topic)},
                      {"reason", statement.reason},
                      {"message", SayStatement(said)},
                      {"current", said.holds},
                      {"time", statement.at ? Json(FormatTime(*statement.at)) : Json()},
                      {"preemptor", said.preemptor ? JobNameJson(*said.preemptor) : Json()}};
}

Json RivalJson(const Rival& rival) {
  return Json::Object{{"namespace", rival.name.ns},
                      {"workload", rival.name.workload},
                      {"queue", Json::OrNull(rival.queue)},
                      {"gpus", rival.size.gpus},
                      {"slices", rival.size.slices},
                      {"borrows", rival.borrows},
                      {"utilization", rival.use.Utilization()},
                      {"idleSeconds", SecondsJson(rival.use.IsAllIdle() ? rival.use.idle_for : std::nullopt)},
                      {"waitSeconds", SecondsJson(rival.waited)},
                      {"team", Json::OrNull(rival.use.team)},
                      {"contact", Json::OrNull(rival.use.contact)}};
}

Json RemedyJson(const Remedy& remedy, const ExplainResult& result) {
  const std::vector<Labels::Entry> selector = remedy.node_selector.Entries();
  const auto toleration_json = [](const Toleration& each) {
    return Json::Object{{"key", each.key}, {"value", each.value}, {"effect", each.effect}};
  };
  const auto quota_json = [](const QuotaFigure& each) {
    return Json::Object{{"kind", each.kind},
                        {"name", each.name},
                        {"flavor", Json::OrNull(each.flavor)},
                        {"resource", each.resource},
                        {"amount", AmountJson(each.resource, each.amount)}};
  };
  const auto pod_json = [](const Pod* pod) {
    return Json::Object{{"namespace", pod->meta.ns}, {"name", pod->meta.name}, {"node", pod->node}};
  };
  return Json::Object{{"type", NameOf(remedy.kind)},
                      {"description", SayRemedy(remedy)},
                      {"count", remedy.count},
                      {"name", Json::OrNull(remedy.name)},
                      {"nodeSelector", Json::Object(selector.begin(), selector.end())},
                      {"tolerations", Json::ArrayOf(remedy.tolerations, toleration_json)},
                      {"quotas", Json::ArrayOf(remedy.quotas, quota_json)},
                      {"workloads", Json::ArrayOf(remedy.jobs, JobNameJson)},
                      {"pods", Json::ArrayOf(remedy.pods, pod_json)},
                      {"evicts", EvictsJson(remedy.effect.evicts)},
                      {"placementChecked", remedy.effect.is_placed},
                      {"command", Json::OrNull(result.CommandFor(remedy))}};
}

}  // namespace

std::string SayStatement(const Said& said) {
  const Statement& statement = said.statement;
  if (statement.topic == Statement::Topic::kPreempted && (said.preemptor || statement.text.empty())) {
    return said.preemptor ? Say("said.preempted-by", {{"name", said.preemptor->Text()}})
                          : Say("said.preempted");
  }
  const std::string text = statement.text.empty() ? statement.reason : statement.text;
  return statement.topic == Statement::Topic::kCheck ? fmt::format("{}: {}", statement.about, text) : text;
}

std::string SayRemedy(const Remedy& remedy) {
  std::vector<std::string> sentences = {Say(remedy.description)};
  std::vector<std::string> victims;
  victims.reserve(remedy.effect.evicts.size());
  for (const Evicted& each : remedy.effect.evicts) victims.push_back(each.name.Text());
  if (!victims.empty()) sentences.push_back(Say("remedy.evicts", {{"names", JoinSome(victims)}}));
  if (remedy.effect.evicts_others > 0) {
    sentences.push_back(Say("remedy.evicts-strangers", {{"count", remedy.effect.evicts_others}}));
  }
  if (!remedy.effect.is_placed) sentences.push_back(Say("remedy.not-placed"));
  return Join(sentences, " ");
}

Json::Object ExplainJson(const ExplainResult& result) {
  const Explanation& explanation = result.explanation;
  const Standing& standing = explanation.standing;
  const Waits& waits = explanation.waits;
  Json::Object json = StandingFields(explanation.cluster, explanation.name, standing);
  Append(json, {{"confidence", NameOf(result.confidence)},
                {"statements", Json::LazyArrayOf(standing.said, SaidJson)},
                {"simulation", Json::Object{{"starts", standing.twin.starts},
                                            {"reasons", ReasonsJson(standing.twin.reasons)},
                                            {"evicts", EvictsJson(standing.twin.evicts)}}},
                {"disagreement", standing.disagree},
                {"startsAtLimit", standing.twin.starts_at_limit},
                {"newNodes", CountsJson(standing.twin.new_nodes)},
                {"position", explanation.line.position},
                {"queueLength", explanation.line.length},
                {"ahead", Json::LazyArrayOf(explanation.line.ahead, RivalJson)},
                {"inTheWay", Json::LazyArrayOf(explanation.in_the_way, RivalJson)},
                {"othersAhead", explanation.others_ahead},
                {"othersInTheWay", explanation.others_in_the_way},
                {"canEverFit", explanation.alone.fits},
                {"fitsInPart", explanation.alone.in_part},
                {"reasonsAlone", ReasonsJson(explanation.alone.reasons)},
                {"recentWaits", Json::Object{{"count", waits.count},
                                             {"medianSeconds", SecondsJson(waits.median)},
                                             {"p90Seconds", SecondsJson(waits.p90)},
                                             {"stillWaiting", waits.still_waiting}}},
                {"remedies", Json::ArrayOf(explanation.remedies,
                                           [&](const Remedy& each) { return RemedyJson(each, result); })}});
  return json;
}

std::string ExplainOutline() {
  return fmt::format(
      R"({0}, confidence: string, disagreement fitsInPart: boolean, startsAtLimit canEverFit: boolean?,
    statements: [{{object topic reason message: string, count: integer, current: boolean, time: string?,
                   preemptor: {{namespace workload: string}}?}}],
    simulation: {{starts: boolean?, reasons: {1}, evicts: {2}}},
    newNodes: [{{name: string, count: integer}}], position queueLength: integer?, othersAhead othersInTheWay: integer,
    ahead inTheWay: [{{namespace workload: string, queue team contact: string?, gpus slices: integer, borrows: boolean,
                       utilization idleSeconds waitSeconds: number?}}],
    reasonsAlone: {1},
    recentWaits: {{count stillWaiting: integer, medianSeconds p90Seconds: number?}},
    remedies: [{{type description: string, count: integer?, name command: string?, nodeSelector: {{*: string}},
                 tolerations: [{{key value effect: string}}],
                 quotas: [{{kind name resource: string, flavor: string?, amount: number}}],
                 workloads: [{{namespace workload: string}}], pods: [{{namespace name node: string}}],
                 evicts: {2}, placementChecked: boolean}}])",
      kStandingOutline, "[{blocker message: string}]",
      "[{namespace workload: string, gpus: integer, lostGpuHours: number?}]");
}

DataTable ExplainTable(const ExplainResult& result) {
  DataTable table{.keys = {"type", "description", "count", "name", "placementChecked", "command"}};
  for (const Remedy& remedy : result.explanation.remedies) table.AddRow(RemedyJson(remedy, result));
  return table;
}

}  // namespace gpuplan
