#include "commands/simulate/views.h"
#include "commands/twin_support.h"
#include "report/words.h"

namespace gpuplan {
namespace {

using Members = Json::Object;

Json BlockerJson(const Reasons& reasons) {
  return reasons.empty() ? Json() : Json(NameOf(reasons.front().blocker));
}

Json PodSetJson(const kueue::PodSetAssignment& set) {
  Members flavors;
  for (const kueue::FlavorUse& use : set.uses) flavors.emplace_back(use.resource, use.flavor);
  Members json = {{"name", set.name}, {"count", set.count}, {"flavors", flavors}};
  if (set.domains.empty()) return json;
  const auto domain_json = [](const kueue::Domain& domain) {
    return Members{{"values", Json::ArrayOf(domain.values)}, {"count", domain.count}};
  };
  json.emplace_back("topology", Members{{"levels", Json::ArrayOf(set.levels)},
                                        {"domains", Json::ArrayOf(set.domains, domain_json)}});
  return json;
}

Json StepStandingJson(const StepResult::Standing& standing) {
  if (!standing.admission) return Members{{"state", "pending"}, {"message", SayReasons(standing.reasons)}};
  return Members{{"state", "admitted"},
                 {"clusterQueue", standing.admission->cluster_queue},
                 {"podSets", Json::ArrayOf(standing.admission->pod_sets, PodSetJson)}};
}

Json StepJson(const StepResult& step, size_t number) {
  Members workloads;
  for (const StepResult::Standing& standing : step.workloads) {
    workloads.emplace_back(standing.name, StepStandingJson(standing));
  }
  const auto preemption_json = [](const StepResult::Preemption& each) {
    return Members{{"name", each.name}, {"reason", NameOf(each.cause)}, {"by", Json::OrNull(each.by)}};
  };
  Members json = {{"step", number},
                  {"action", NameOf(step.action)},
                  {"name", step.name},
                  {"preempted", Json::ArrayOf(step.preempted, preemption_json)},
                  {"workloads", std::move(workloads)}};
  if (!step.settles) json.emplace_back("settles", false);
  return json;
}

Members FateFields(const JobFate& fate) {
  return {{"namespace", fate.name.ns},
          {"workload", fate.name.workload},
          {"queue", Json::OrNull(fate.queue)},
          {"submitted", fate.is_submitted},
          {"state", NameOf(fate.state)},
          {"pods", fate.pods},
          {"runningPods", fate.running_pods},
          {"gpus", fate.size.gpus},
          {"slices", fate.size.slices},
          {"borrows", fate.borrows},
          {"podSets", fate.admission ? Json::ArrayOf(fate.admission->pod_sets, PodSetJson) : Json::Array()},
          {"nodes", CountsJson(fate.nodes)}};
}

Json WaitingJson(const JobFate& fate) {
  Members json = FateFields(fate);
  Append(json, {{"blocker", BlockerJson(fate.reasons)},
                {"reasons", ReasonsJson(fate.reasons)},
                {"startsAtLimit", fate.starts_at_limit},
                {"newNodes", CountsJson(fate.new_nodes)},
                {"reasonsAtLimit", ReasonsJson(fate.limit_reasons)}});
  return json;
}

Members LossFields(const Eviction& loss) {
  return {{"pods", loss.pods},
          {"gpus", loss.held.gpus},
          {"slices", loss.held.slices},
          {"lostGpuHours", loss.gpu_hours},
          {"lostSliceHours", loss.slice_hours}};
}

Json EvictedJson(const Evicted& each) {
  Members json = {
      {"namespace", each.name.ns},
      {"workload", each.name.workload},
      {"queue", Json::OrNull(each.queue)},
      {"reason", NameOf(each.loss.cause)},
      {"by", each.by ? Members{{"namespace", each.by->ns}, {"workload", each.by->workload}} : Json()},
      {"state", NameOf(each.state)}};
  Append(json, LossFields(each.loss));
  return json;
}

Json LimitJson(const QueueLimit& limit) {
  const auto side_json = [&](const std::optional<QueueLimit::Side>& side) -> Json {
    if (!side) return {};
    const auto if_known = [&](int64_t bound) {
      return bound == QueueLimit::kUnknown ? Json() : AmountJson(limit.resource, bound);
    };
    return Members{{"nominal", if_known(side->bounds.nominal)},
                   {"guarantee", AmountJson(limit.resource, side->bounds.guarantee)},
                   {"ceiling", if_known(side->bounds.ceiling)},
                   {"used", AmountJson(limit.resource, side->used)}};
  };
  return Members{{"kind", limit.kind},
                 {"name", limit.queue},
                 {"flavor", Json::OrNull(limit.flavor)},
                 {"resource", limit.resource},
                 {"changed", limit.IsChanged()},
                 {"before", side_json(limit.before)},
                 {"after", side_json(limit.after)}};
}

Json PoolRoomJson(const PoolRoom& pool) {
  Members limits;
  for (const auto& [name, amount] : pool.limits) limits.emplace_back(name, AmountJson(name, amount));
  return Members{{"name", pool.name},         {"source", pool.is_configured ? "configuration" : "karpenter"},
                 {"nodes", pool.nodes},       {"gpus", pool.gpus},
                 {"limits", limits},          {"gpusAtLimit", pool.gpus_at_limit},
                 {"newNodes", pool.new_nodes}};
}

}  // namespace

std::string SayReasons(const Reasons& reasons) {
  std::vector<std::string> sentences;
  for (const Reason& reason : reasons) sentences.push_back(Say(reason.message));
  return Join(sentences, " ");
}

Json::Object SimulateJson(const SimulateResult& result) {
  const Simulation& simulation = result.simulation;
  const auto step_at = [&result](size_t i) { return StepJson((*result.steps)[i], i + 1); };
  return {{"cluster", simulation.cluster},
          {"verdict", NameOf(result.verdict)},
          {"confidence", NameOf(result.confidence)},
          {"changes", Json::ArrayOf(simulation.changes, [](const Message& change) { return Say(change); })},
          {"total", LossFields(simulation.TotalLoss())},
          {"queues", Json::LazyArrayOf(simulation.limits, LimitJson)},
          {"started", Json::LazyArrayOf(simulation.started, FateFields)},
          {"preempted", Json::LazyArrayOf(simulation.evicted, EvictedJson)},
          {"waiting", Json::LazyArrayOf(simulation.waiting, WaitingJson)},
          {"nodePools", Json::ArrayOf(simulation.pools, PoolRoomJson)},
          {"steps", Json::LazyArray{result.steps ? result.steps->size() : 0, step_at}}};
}

std::string SimulateOutline() {
  constexpr std::string_view kLoss = "pods gpus slices: integer, lostGpuHours lostSliceHours: number?";
  constexpr std::string_view kFate = R"(
    namespace workload state: string, queue: string?, submitted borrows: boolean, pods runningPods gpus slices: integer,
    nodes: [{name: string, count: integer}])";
  constexpr std::string_view kPodSets = R"(
    [{name: string, count: integer, flavors: {*: string},
      topology?: {levels: [string], domains: [{values: [string], count: integer}]}}])";
  return fmt::format(R"(
    cluster verdict confidence: string, changes: [string], total: {{{0}}},
    queues: [{{kind name resource: string, flavor: string?, changed: boolean,
               before after: {{guarantee used: number, nominal ceiling: number?}}?}}],
    started: [{{{1}, podSets: {2}}}],
    preempted: [{{namespace workload reason state: string, queue: string?, by: {{namespace workload: string}}?, {0}}}],
    waiting: [{{{1}, podSets: {2}, blocker: string?, startsAtLimit: boolean?,
                newNodes: [{{name: string, count: integer}}],
                reasons reasonsAtLimit: [{{blocker message: string}}]}}],
    nodePools: [{{name source: string, nodes gpus newNodes: integer, gpusAtLimit: integer?, limits: {{*: number}}}}],
    steps: [{{step: integer, action name: string, preempted: [{{name reason: string, by: string?}}],
              workloads: {{*: {{state: string, message? clusterQueue?: string, podSets?: {2}}}}},
              settles?: boolean}}])",
                     kLoss, kFate, kPodSets);
}

DataTable SimulateTable(const SimulateResult& result) {
  if (!result.steps) {
    DataTable table{.keys = {"kind", "name", "flavor", "resource"}};
    for (const char* figure : {"nominal", "guarantee", "ceiling", "used"}) {
      for (const char* side : {"before", "after"}) table.keys.push_back(fmt::format("{}.{}", side, figure));
    }
    for (const QueueLimit& limit : result.simulation.limits) table.AddRow(LimitJson(limit));
    return table;
  }
  DataTable table{.keys = {"step", "workload", "state", "clusterQueue", "message"}};
  for (size_t i = 0; i < result.steps->size(); ++i) {
    for (const StepResult::Standing& standing : (*result.steps)[i].workloads) {
      Members row = *StepStandingJson(standing).If<Members>();
      Append(row, {{"step", i + 1}, {"workload", standing.name}});
      table.AddRow(row);
    }
  }
  return table;
}

}  // namespace gpuplan
