#include "commands/quota/views.h"
#include "commands/twin_support.h"
#include "report/words.h"

namespace gpuplan {
namespace {

Json VolcanoJson(const QueueRow& row) {
  if (!row.volcano) return {};
  const volcano::Queue& spec = row.volcano->spec;
  const auto stated = [&](const Resources& figures) {
    return figures.contains(row.resource) ? Json(Amount(figures, row.resource)) : Json();
  };
  return Json::Object{{"plugin", NameOf(row.volcano->sharing)},
                      {"state", NameOf(spec.state.value_or(volcano::QueueState::kOpen))},
                      {"leaf", row.volcano->is_leaf},
                      {"priority", spec.priority},
                      {"reclaimable", spec.reclaimable},
                      {"guarantee", stated(spec.guarantee)},
                      {"deserved", stated(spec.deserved)},
                      {"capability", stated(spec.capability)},
                      {"deservedNow", row.knows_use ? Json(row.volcano->deserved) : Json()}};
}

Json::Object FlavorShareFields(const FlavorShare& part, const QueueRow& row) {
  const auto if_known = [&](Json figure) { return row.knows_use ? std::move(figure) : Json(); };
  const auto nominal = [&](int64_t figure) { return row.KnowsNominal() ? Json(figure) : Json(); };
  return {{"nominal", nominal(part.nominal)}, {"ownNominal", nominal(part.own)},
          {"used", if_known(part.used)},      {"borrowed", if_known(part.borrowed)},
          {"lent", if_known(part.lent)},      {"guarantee", part.guarantee},
          {"ceiling", part.ceiling}};
}

Json QueueRowJson(const QueueRow& row) {
  const auto flavor_json = [&](const FlavorShare& part) {
    Json::Object json = {{"name", part.flavor}};
    Append(json, FlavorShareFields(part, row));
    Append(json, {{"borrowingLimit", part.borrowing_limit}, {"lendingLimit", part.lending_limit}});
    return json;
  };
  const auto if_known = [&](Json figure) { return row.knows_use ? std::move(figure) : Json(); };
  Json::Object json = {{"cluster", row.cluster},
                       {"kind", row.kind},
                       {"name", row.name},
                       {"parent", Json::OrNull(row.parent)},
                       {"depth", row.depth},
                       {"resource", row.resource},
                       {"namespaces", Json::ArrayOf(row.namespaces)}};
  Append(json, FlavorShareFields(row.total, row));
  Append(json, {{"pending", if_known(row.pending)},
                {"pendingJobs", if_known(row.pending_jobs)},
                {"longestWaitSeconds", SecondsJson(row.longest_wait)},
                {"weight", row.weight},
                {"fairShare", if_known(row.fair_share)},
                {"utilization", row.use.Utilization()},
                {"idleGpus", row.knows_idle && row.use.Utilization() ? Json(row.use.idle) : Json()},
                {"flavors", Json::ArrayOf(row.flavors, flavor_json)},
                {"volcano", VolcanoJson(row)}});
  return json;
}

Json WaitingJobJson(const WaitingJob& job) {
  Json::Object json = StandingFields(job.cluster, job.name, job.standing);
  json.emplace_back("position", job.position);
  return json;
}

Json FlavorSupplyJson(const FlavorSupply& each) {
  return Json::Object{{"cluster", each.cluster},   {"name", each.flavor},
                      {"resource", each.resource}, {"nominal", each.nominal},
                      {"supply", each.supply.now}, {"supplyAtLimit", each.supply.at_limit}};
}

Json FreeRoomJson(const FreeRoom& room) {
  return Json::Object{{"cluster", room.cluster},
                      {"model", Json::OrNull(room.model)},
                      {"resource", room.resource},
                      {"gpus", room.total},
                      {"free", room.free},
                      {"gpusPerNode", room.node_size},
                      {"largestPod", room.largest_pod},
                      {"largestPodCount", room.nodes_for_it}};
}

Json QuotaCheckJson(const QuotaCheck& check) {
  return Json::Object{{"cluster", check.cluster},
                      {"name", NameOf(check.name)},
                      {"title", Say(TermOf("checklist-name", check.name))},
                      {"status", NameOf(check.status)},
                      {"detail", Say(check.detail)}};
}

}  // namespace

Json::Object QuotaJson(const QuotaReport& report, Duration window) {
  return {{"windowSeconds", ToSeconds(window)},
          {"queues", Json::LazyArrayOf(report.queues, QueueRowJson)},
          {"waiting", Json::LazyArrayOf(report.waiting, WaitingJobJson)},
          {"othersWaiting", report.others_waiting},
          {"flavors", Json::ArrayOf(report.flavors, FlavorSupplyJson)},
          {"room", Json::ArrayOf(report.room, FreeRoomJson)},
          {"checks", Json::ArrayOf(report.checks, QuotaCheckJson)}};
}

std::string QuotaOutline() {
  return fmt::format(R"(windowSeconds: number, othersWaiting: integer,
    queues: [{{cluster kind name resource: string, parent: string?, depth: integer, namespaces: [string], {0},
               pending pendingJobs: integer?, longestWaitSeconds weight fairShare utilization idleGpus: number?,
               flavors: [{{name: string, {0}, borrowingLimit lendingLimit: integer?}}],
               volcano: {{plugin state: string, leaf reclaimable: boolean, priority: integer,
                          guarantee deserved capability: integer?, deservedNow: number?}}?}}],
    waiting: [{{{1}, position: integer?}}],
    flavors: [{{cluster name resource: string, nominal: integer, supply supplyAtLimit: integer?}}],
    room: [{{cluster resource: string, model: string?, gpus free gpusPerNode largestPod largestPodCount: integer}}],
    checks: [{{cluster name title status detail: string}}])",
                     "nominal ownNominal used borrowed guarantee ceiling: integer?, lent: number?",
                     kStandingOutline);
}

DataTable QuotaTable(const QuotaReport& report) {
  DataTable table{.keys = {"cluster", "kind", "name", "parent", "resource", "nominal", "used", "borrowed",
                           "lent", "pending", "pendingJobs", "longestWaitSeconds", "weight", "fairShare",
                           "utilization", "idleGpus"}};
  for (const QueueRow& row : report.queues) table.AddRow(QueueRowJson(row));
  return table;
}

}  // namespace gpuplan
