#include <cmath>

#include "commands/mig/views.h"

namespace gpuplan::mig {
namespace {

Json MapJson(const Labels& labels) {
  const std::vector<Labels::Entry> entries = labels.Entries();
  return Json::Object(entries.begin(), entries.end());
}

Json Cents(std::optional<double> amount) { return amount ? Json(std::round(*amount * 100) / 100) : Json(); }

Json::Object ModelRow(const ModelResult& model) {
  return {{"model", model.model},
          {"sharing", NameOf(model.sharing)},
          {"gpus", model.gpus},
          {"freeBefore", model.free_before},
          {"freeAfter", model.free_after},
          {"freedGpus", model.Freed()},
          {"mostFreedGpus", model.Freed() + model.gap},
          {"optimal", model.is_best},
          {"drainedNodes", model.drains},
          {"savingPerMonth", Cents(model.saving_per_month)}};
}

Json::Object NodeRow(const Drain& drain, const Runbook::NodeSteps& steps) {
  const auto slice_json = [](const auto& slice) {
    return Json::Object{{"profile", slice.first}, {"start", slice.second}};
  };
  Json::Array gpus;
  for (size_t i = 0; i < static_cast<size_t>(drain.gpus); ++i) {
    const Json slices = i < drain.cut.size() ? Json::ArrayOf(drain.cut[i].slices, slice_json) : Json::Array();
    gpus.emplace_back(Json::Object{{"index", i}, {"slices", slices}});
  }
  return {{"node", drain.node->meta.name},
          {"model", drain.model},
          {"sharing", NameOf(drain.sharing)},
          {"layout", LayoutText(drain)},
          {"recut", drain.is_recut},
          {"gpus", std::move(gpus)},
          {"replicas", drain.replicas},
          {"offers", Json::Object(drain.offered.begin(), drain.offered.end())},
          {"labels", MapJson(steps.labels)},
          {"commands", Json::ArrayOf(steps.commands)}};
}

Json::Object WorkloadRow(const Resize& resize, const std::string& patch, const std::vector<Drain>& drains) {
  return {{"namespace", resize.ns},
          {"workload", resize.workload},
          {"team", resize.team},
          {"model", resize.model},
          {"pods", resize.pods.size()},
          {"fromSize", Json::OrNull(resize.from_size)},
          {"size", resize.size},
          {"fromResource", resize.from_resource},
          {"resource", resize.resource},
          {"nodeSelector", MapJson(resize.selector)},
          {"peakMemoryMiB", resize.peak_memory_mib},
          {"peakActivity", resize.peak_activity},
          {"afterNode", resize.after_drain ? Json(drains[*resize.after_drain].node->meta.name) : Json()},
          {"command", Json::OrNull(patch)}};
}

Json::Object PodRow(const Restart& restart) {
  return {{"namespace", restart.pod->meta.ns},
          {"pod", restart.pod->meta.name},
          {"workload", restart.workload},
          {"fromNode", restart.pod->node},
          {"node", restart.node},
          {"resource", restart.resource},
          {"resized", restart.resize.has_value()},
          {"losesWork", restart.loses_work}};
}

Json::Object UnchangedRow(const UnchangedWorkload& each) {
  return {
      {"namespace", each.ns}, {"workload", each.workload}, {"pods", each.pods}, {"reason", NameOf(each.why)}};
}

Json::Object SparedRow(const SparedNode& node) {
  return {{"node", node.name},
          {"model", node.model},
          {"reason", NameOf(node.why)},
          {"pod", Json::OrNull(node.pod)}};
}

struct Lists {
  Json::Array clusters, models, nodes, workloads, pods, unchanged, spared, manifests;

  explicit Lists(const FleetPlan& plan) {
    for (const Runbook& book : plan.clusters) Add(book);
  }

  void Add(const Runbook& book) {
    const auto add = [&](Json::Array& list, Json::Object row) {
      row.emplace(row.begin(), "cluster", book.plan.cluster);
      list.emplace_back(std::move(row));
    };
    const auto name_of = [](const Json& manifest) { return *manifest.Find("metadata")->Find("name"); };
    const Changes& changes = book.plan.changes;
    add(clusters, {{"configMaps", Json::ArrayOf(book.manifests, name_of)},
                   {"command", Json::OrNull(book.operator_patch)}});
    for (const ModelResult& model : book.plan.models) add(models, ModelRow(model));
    for (size_t i = 0; i < changes.drains.size(); ++i) add(nodes, NodeRow(changes.drains[i], book.nodes[i]));
    for (size_t i = 0; i < changes.resizes.size(); ++i) {
      add(workloads, WorkloadRow(changes.resizes[i], book.patches[i], changes.drains));
    }
    for (const Restart& restart : changes.restarts) add(pods, PodRow(restart));
    for (const UnchangedWorkload& each : book.plan.unchanged) add(unchanged, UnchangedRow(each));
    for (const SparedNode& node : book.plan.spared) add(spared, SparedRow(node));
    Append(manifests, book.manifests);
  }
};

}  // namespace

Json::Object PlanJson(const FleetPlan& plan) {
  const Totals& totals = plan.totals;
  const Json summary =
      Json::Object{{"freedGpus", totals.freed},       {"mostFreedGpus", totals.freed + totals.gap},
                   {"optimal", totals.is_best},       {"savingPerMonth", Cents(totals.saving_per_month)},
                   {"drainedNodes", totals.drains},   {"resizedWorkloads", totals.resizes},
                   {"restartedPods", totals.restarts}};
  Lists lists(plan);
  Json::Object json = {{"windowSeconds", ToSeconds(plan.window)},
                       {"currency", plan.currency},
                       {"summary", plan.is_judged ? summary : Json()}};
  json.emplace_back("models", std::move(lists.models));
  json.emplace_back("clusters", std::move(lists.clusters));
  json.emplace_back("nodes", std::move(lists.nodes));
  json.emplace_back("workloads", std::move(lists.workloads));
  json.emplace_back("pods", std::move(lists.pods));
  json.emplace_back("unchanged", std::move(lists.unchanged));
  json.emplace_back("sparedNodes", std::move(lists.spared));
  json.emplace_back("manifests", std::move(lists.manifests));
  return json;
}

std::string PlanOutline() {
  return R"(
    windowSeconds: number, currency: string,
    summary: {freedGpus mostFreedGpus drainedNodes resizedWorkloads restartedPods: integer, optimal: boolean,
              savingPerMonth: number?}?,
    models: [{cluster model sharing: string, gpus freeBefore freeAfter freedGpus mostFreedGpus drainedNodes: integer,
              optimal: boolean, savingPerMonth: number?}],
    clusters: [{cluster: string, configMaps: [string], command: string?}],
    nodes: [{cluster node model sharing layout: string, recut: boolean, replicas: integer, offers: counts,
             gpus: [{index: integer, slices: [{profile: string, start: integer}]}], labels: {*: string},
             commands: [string]}],
    workloads: [{cluster namespace workload team model size fromResource resource: string, pods: integer,
                 fromSize afterNode command: string?, nodeSelector: {*: string}, peakMemoryMiB peakActivity: number}],
    pods: [{cluster namespace pod workload fromNode node resource: string, resized losesWork: boolean}],
    unchanged: [{cluster namespace workload reason: string, pods: integer}],
    sparedNodes: [{cluster node model reason: string, pod: string?}],
    manifests: [object])";
}

DataTable PlanTable(const FleetPlan& plan) {
  DataTable table{.keys = {"cluster", "namespace", "pod", "workload", "fromNode", "node", "resource",
                           "resized", "losesWork"}};
  for (const Json& row : Lists(plan).pods) table.AddRow(row);
  return table;
}

}  // namespace gpuplan::mig
