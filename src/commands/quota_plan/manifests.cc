#include "commands/quota_plan/views.h"
#include "sched/replay/as_objects.h"

namespace gpuplan::replay {
namespace {

using Members = Json::Object;

constexpr const char* kTopologyName = "gpu-fabric";

Json PlannedObject(const char* api_version, const char* kind, Members metadata, const char* key,
                   Members body) {
  Members object = {{"apiVersion", api_version}, {"kind", kind}, {"metadata", std::move(metadata)}};
  if (!body.empty()) object.emplace_back(key, std::move(body));
  return object;
}

Json PlannedKueueObject(const char* kind, Members metadata, Members spec) {
  return PlannedObject("kueue.x-k8s.io/v1beta2", kind, std::move(metadata), "spec", std::move(spec));
}

Members MembersOfLabels(const Labels& labels) {
  const std::vector<Labels::Entry> entries = labels.Entries();
  return {entries.begin(), entries.end()};
}

// Kueue admits no job that asks for a resource without a quota. Only GPUs are to limit, so the rest get
// plenty.
Json FlavorQuotaJson(const QuotaPlan& plan, const PlannedTeam& team, size_t flavor,
                     const std::set<std::string>& others) {
  Members gpus = {{"name", plan.resource}, {"nominalQuota", team.gpus[flavor]}};
  if (team.is_production) gpus.emplace_back("borrowingLimit", 0);
  Json::Array resources = {gpus};
  for (const std::string& name : others) {
    const bool is_bytes = name == "memory" || name == "ephemeral-storage" || name.starts_with("hugepages-");
    resources.emplace_back(Members{{"name", name}, {"nominalQuota", is_bytes ? "1Pi" : "1M"}});
  }
  return Members{{"name", plan.flavors[flavor].name}, {"resources", std::move(resources)}};
}

Json PlannedClusterQueue(const QuotaPlan& plan, const PlannedTeam& team, std::set<std::string> others) {
  others.insert({"cpu", "memory", "ephemeral-storage"});
  Json::Array covered = {plan.resource};
  covered.insert(covered.end(), others.begin(), others.end());
  Json::Array flavors;
  flavors.reserve(plan.flavors.size());
  for (size_t flavor = 0; flavor < plan.flavors.size(); ++flavor) {
    flavors.push_back(FlavorQuotaJson(plan, team, flavor, others));
  }
  const Members own = {
      {"key", "kubernetes.io/metadata.name"}, {"operator", "In"}, {"values", Json::ArrayOf(team.namespaces)}};
  Members spec = {
      {"cohortName", kPoolName},
      {"namespaceSelector", Members{{"matchExpressions", Json::Array{own}}}},
      {"preemption", Members{{"reclaimWithinCohort", "Any"}, {"withinClusterQueue", "LowerPriority"}}}};
  if (plan.flavors.size() > 1) {
    spec.emplace_back("flavorFungibility", Members{{"whenCanBorrow", "TryNextFlavor"}});
  }
  spec.emplace_back("resourceGroups",
                    Json::Array{Members{{"coveredResources", covered}, {"flavors", flavors}}});
  return PlannedKueueObject("ClusterQueue", {{"name", team.queue}}, std::move(spec));
}

Json::Array KueueManifests(const QuotaPlan& plan, const ManifestBrief& brief) {
  Json::Array all;
  if (!plan.levels.empty()) {
    const auto level = [](const std::string& label) { return Members{{"nodeLabel", label}}; };
    all.push_back(PlannedKueueObject("Topology", {{"name", kTopologyName}},
                                     {{"levels", Json::ArrayOf(plan.levels, level)}}));
  }
  for (const PlannedFlavor& flavor : plan.flavors) {
    Members spec;
    if (flavor.node_labels != Labels()) spec.emplace_back("nodeLabels", MembersOfLabels(flavor.node_labels));
    if (!plan.levels.empty()) spec.emplace_back("topologyName", kTopologyName);
    all.push_back(PlannedKueueObject("ResourceFlavor", {{"name", flavor.name}}, std::move(spec)));
  }
  all.push_back(PlannedKueueObject("Cohort", {{"name", kPoolName}}, {}));
  std::set<std::string> made = brief.known_namespaces;
  for (const PlannedTeam& team : plan.teams) {
    all.push_back(PlannedClusterQueue(plan, team, brief.other_resources));
    for (const std::string& ns : team.namespaces) {
      if (made.insert(ns).second) all.push_back(PlannedObject("v1", "Namespace", {{"name", ns}}, "spec", {}));
      all.push_back(PlannedKueueObject("LocalQueue", {{"name", team.queue}, {"namespace", ns}},
                                       {{"clusterQueue", team.queue}}));
    }
  }
  return all;
}

// A stock install neither reclaims nor looks at what queues deserve.
Json PlannedVolcanoSettings(const QuotaPlan& plan) {
  const std::string text =
      fmt::format(R"(actions: "enqueue, allocate, backfill, reclaim"
tiers:
- plugins:
  - name: priority
  - name: gang
    enablePreemptable: false
  - name: conformance
- plugins:
  - name: drf
    enablePreemptable: false
  - name: predicates
  - name: capacity
    enableHierarchy: true
  - name: nodeorder
  - name: binpack
    arguments:
      binpack.weight: 10
      binpack.resources: {0}
      binpack.resources.{0}: 10
{1})",
                  plan.resource, plan.levels.empty() ? "" : "  - name: network-topology-aware\n");
  return PlannedObject("v1", "ConfigMap",
                       {{"name", "volcano-scheduler-configmap"}, {"namespace", "volcano-system"}}, "data",
                       {{"volcano-scheduler.conf", text}});
}

// One for each domain of each level above the nodes, the narrowest as tier 1.
Json::Array PlannedHyperNodes(const QuotaPlan& plan, const std::vector<TraceNode>& nodes) {
  struct Domain {
    size_t tier = 0;
    Labels labels;
    std::set<std::string> children;
  };
  NameMap<Domain> domains;
  for (const TraceNode& node : nodes) {
    std::string path;
    Labels labels;
    Domain* above = nullptr;
    for (size_t level = 0; node.gpus > 0 && level + 1 < plan.levels.size(); ++level) {
      labels.Add(plan.levels[level], node.labels[plan.levels[level]]);
      const std::string name =
          ObjectNameFor(path.append(path.empty() ? "" : "/").append(node.labels[plan.levels[level]]));
      if (above != nullptr) above->children.insert(name);
      above = &domains.try_emplace(name, Domain{plan.levels.size() - 1 - level, labels}).first->second;
    }
  }
  Json::Array all;
  for (const auto& [name, domain] : domains) {
    const auto child = [](const std::string& each) {
      return Members{{"type", "HyperNode"}, {"selector", Members{{"exactMatch", Members{{"name", each}}}}}};
    };
    const Members by_label = {
        {"type", "Node"},
        {"selector", Members{{"labelMatch", Members{{"matchLabels", MembersOfLabels(domain.labels)}}}}}};
    all.push_back(PlannedObject(
        "topology.volcano.sh/v1alpha1", "HyperNode", {{"name", name}}, "spec",
        {{"tier", domain.tier},
         {"members", domain.tier > 1 ? Json::ArrayOf(domain.children, child) : Json::Array{by_label}}}));
  }
  return all;
}

// Production gets no `guarantee`, since that would keep its idle GPUs from research. The parent gets no
// `capability`, since Volcano does not reclaim to make room under one.
Json::Array VolcanoManifests(const QuotaPlan& plan, const ManifestBrief& brief) {
  const auto queue = [](const std::string& name, Members spec) {
    return PlannedObject("scheduling.volcano.sh/v1beta1", "Queue", {{"name", name}}, "spec", std::move(spec));
  };
  const auto gpus = [&](int64_t count) { return Members{{plan.resource, count}}; };
  Json::Array all = {PlannedVolcanoSettings(plan)};
  Append(all, PlannedHyperNodes(plan, brief.nodes));
  all.push_back(queue(kPoolName, {{"parent", volcano::kRootQueue}, {"deserved", gpus(plan.Gpus())}}));
  for (const PlannedTeam& team : plan.teams) {
    Members spec = {{"parent", kPoolName},
                    {"reclaimable", !team.is_production},
                    {"deserved", gpus(team.AllGpus())},
                    {"capability", gpus(team.is_production ? team.AllGpus() : plan.Gpus())}};
    if (team.is_production) spec.emplace_back("priority", 1);
    all.push_back(queue(team.queue, std::move(spec)));
  }
  return all;
}

}  // namespace

Json::Array QuotaManifests(const QuotaPlan& plan, const ManifestBrief& brief) {
  return brief.system == QueueSystem::kKueue ? KueueManifests(plan, brief) : VolcanoManifests(plan, brief);
}

std::string ManifestsYaml(const Json::Array& manifests) {
  std::vector<std::string> documents;
  documents.reserve(manifests.size());
  for (const Json& manifest : manifests) documents.push_back(ToYamlText(manifest));
  return Join(documents, "---\n");
}

}  // namespace gpuplan::replay
