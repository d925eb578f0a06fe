#include "server/page_data.h"

#include <set>
#include <span>

#include "commands/inventory/views.h"
#include "sources/system.h"

namespace gpuplan {
namespace {

Json TileJson(const Cluster& cluster, const Gpu& gpu) {
  Json::Object json = {{"id", GpuId(cluster, gpu)},      {"index", gpu.index},
                       {"state", NameOf(gpu.state)},     {"type", NameOf(gpu.Type())},
                       {"utilization", gpu.utilization}, {"holders", gpu.AllHolders().size()}};
  if (!gpu.mig) return json;
  json.emplace_back("slices", Json::ArrayOf(gpu.slices, [](const Slice& slice) {
                      return Json::Object{{"profile", Json::OrNull(slice.profile)},
                                          {"state", NameOf(slice.state)},
                                          {"utilization", slice.utilization},
                                          {"start", slice.start}};
                    }));
  return json;
}

Json NodesJson(const Inventory::Part& part) {
  std::vector<std::span<const Gpu* const>> nodes;
  for (auto first = part.gpus.begin(); first != part.gpus.end();) {
    const auto last =
        std::find_if(first, part.gpus.end(), [&](const Gpu* gpu) { return gpu->node != (*first)->node; });
    nodes.emplace_back(std::exchange(first, last), last);
  }
  return Json::LazyArray{
      nodes.size(), [nodes, &part](size_t i) {
        return Json::Object{
            {"name", Json::OrNull(nodes[i].front()->node)},
            {"model", Json::OrNull(nodes[i].front()->model)},
            {"gpus", Json::ArrayOf(nodes[i], [&](const Gpu* gpu) { return TileJson(*part.cluster, *gpu); })}};
      }};
}

struct Choices {
  Choices(const std::vector<ClusterView>& views, std::optional<Time> /*clock*/) {
    for (const ClusterView& view : views) {
      clusters.insert(view.cluster.name);
      for (const Gpu& gpu : view.cluster.gpus) {
        if (!gpu.model.empty()) models.insert(gpu.model);
        for (const Holder* holder : gpu.AllHolders()) teams_by_namespace[holder->pod.ns].insert(holder->team);
      }
    }
  }

  std::set<std::string> clusters;
  std::set<std::string> models;
  NameMap<std::set<std::string>> teams_by_namespace;
};

Json ChoicesJson(const Choices& choices, const Viewer& viewer) {
  std::vector<std::string> namespaces;
  std::set<std::string> teams;
  for (const auto& [ns, own] : choices.teams_by_namespace) {
    if (ns.empty() || (viewer.namespaces && !Has(*viewer.namespaces, ns))) continue;
    namespaces.push_back(ns);
    teams.insert(own.begin(), own.end());
  }
  return Json::Object{{"clusters", Json::ArrayOf(choices.clusters)},
                      {"models", Json::ArrayOf(choices.models)},
                      {"namespaces", Json::ArrayOf(namespaces)},
                      {"teams", Json::ArrayOf(teams)}};
}

}  // namespace

Json MapJson(const Inventory& inventory) {
  Json::Array clusters;
  for (const Inventory::Part& part : inventory.clusters) {
    if (part.gpus.empty()) continue;
    clusters.emplace_back(Json::Object{
        {"name", part.cluster->name}, {"summary", SummaryJson(part.summary)}, {"nodes", NodesJson(part)}});
  }
  return Json::Object{{"summary", SummaryJson(inventory.summary)}, {"clusters", std::move(clusters)}};
}

Result<Json> MetaJson(Service& service, const Viewer& viewer) {
  const ServiceStatus status = service.LastStatus();
  ASSIGN_OR_RETURN(const auto fleet, service.FleetFor(viewer, {}, {}));
  Json::Array reasons;
  for (const Note& note : fleet->notes) {
    if (note.message.id != "note.stale") continue;
    reasons.emplace_back(
        Say("report.in-clusters",
            {{"count", 1}, {"names", "\"" + note.cluster + "\""}, {"text", Say(note.message)}}));
  }
  return Json::Object{
      {"version", GPUPLAN_VERSION},
      {"generation", status.generation},
      {"at", fleet->clock ? Json(FormatTime(*fleet->clock)) : Json()},
      {"ageSeconds",
       std::chrono::floor<std::chrono::seconds>(Now() - status.oldest_read.value_or(Now())).count()},
      {"refreshSeconds", ToSeconds(service.Options().refresh)},
      {"stale", fleet->is_stale},
      {"staleReasons", std::move(reasons)},
      {"sampleData", fleet->is_demo},
      {"namespaces", viewer.namespaces ? Json::ArrayOf(*viewer.namespaces) : Json()},
      {"choices", ChoicesJson(fleet->Derived<Choices>(), viewer)}};
}

}  // namespace gpuplan
