#include "analysis/replay/cluster.h"

#include <set>

#include "base/text.h"
#include "fleet/layout.h"
#include "fleet/owners.h"
#include "sched/twin.h"

namespace gpuplan::replay {
namespace {

bool NamesJob(std::string_view owner) { return Contains(owner, "Job/") || owner.starts_with("JobSet/"); }

// Whether a history of jobs has it.
bool IsPartOfJob(const Holder& holder, const Objects& objects) {
  const Pod* pod = FindObject(objects.pods, holder.pod.ns, holder.pod.name);
  if (pod != nullptr && pod->spec && !pod->spec->kueue_workload.empty()) return true;
  return std::ranges::any_of(holder.owners, NamesJob);
}

bool IsPartOfJob(const Pod& pod, const Objects& objects) {
  return (pod.spec && !pod.spec->kueue_workload.empty()) ||
         std::ranges::any_of(OwnerChain(objects, pod), NamesJob, &OwnerRef::KindAndName);
}

// It tells of today, and not of the days that are replayed.
bool IsPassing(const Taint& taint) {
  return taint.key.starts_with("node.kubernetes.io/") || taint.key == "ToBeDeletedByClusterAutoscaler" ||
         taint.key == "karpenter.sh/disrupted";
}

// All that is left of it is what bears on where other pods may go. It takes no room, and is never evicted.
SharedSpec AsLandmark(const PodSpec& spec) {
  PodSpec landmark{.ports = spec.ports, .priority = std::numeric_limits<int32_t>::max()};
  std::ranges::copy_if(spec.affinities, std::back_inserter(landmark.affinities),
                       [](const PodAffinity& term) { return term.anti && !term.weight; });
  return std::make_shared<const PodSpec>(std::move(landmark));
}

NumaTopology ZonesLeftBy(const std::vector<const Pod*>& pods, NumaTopology unclaimed) {
  NumaTopology left = unclaimed;
  for (NumaZone& zone : left.zones) zone.available = zone.allocatable;
  for (const Pod* pod : pods) CountNumaShare(GuessNumaShare(*SpecOf(*pod), unclaimed), 1, left);
  return left;
}

// The cluster with no job running and every node in service. What the lodgers hold is taken off their nodes.
Objects WithoutJobs(const Objects& objects, const std::set<PodName>& other_work) {
  Objects left{
      .namespaces = objects.namespaces, .volume_claims = objects.volume_claims, .volumes = objects.volumes};
  NameMap<std::vector<const Pod*>> lodgers;
  std::map<SharedSpec, SharedSpec> landmarks;
  for (const Pod& pod : objects.pods) {
    if (!pod.IsBound()) continue;
    const bool is_daemon = pod.meta.owner && pod.meta.owner->kind == "DaemonSet";
    if (is_daemon || other_work.contains({pod.meta.ns, pod.meta.name})) {
      lodgers[pod.node].push_back(&pod);
    } else if (RequestsGpus(pod.requests) || IsPartOfJob(pod, objects)) {
      continue;
    }
    SharedSpec& landmark = landmarks[pod.spec];
    if (!landmark) landmark = AsLandmark(*SpecOf(pod));
    left.pods.push_back({.meta = {.ns = pod.meta.ns, .name = pod.meta.name, .labels = pod.meta.labels},
                         .node = pod.node,
                         .spec = landmark});
  }
  for (const Node& node : objects.nodes) {
    Node& kept = left.nodes.emplace_back(Node{node.meta, node.capacity, node.allocatable, node.taints});
    std::erase_if(kept.taints, IsPassing);
    for (const Pod* pod : lodgers[node.meta.name]) {
      for (auto& [name, amount] : kept.allocatable) {
        amount = std::max<int64_t>(0, amount - Amount(pod->requests, name));
      }
    }
  }
  for (const NumaTopology& numa : objects.numa) {
    left.numa.push_back(ZonesLeftBy(lodgers[numa.meta.name], numa));
  }
  return left;
}

}  // namespace

std::vector<TraceNode> NodesOf(const Objects& objects, const Cluster& cluster, Room room) {
  NameMap<TraceNode> by_name;
  std::set<PodName> other_work;
  for (const Gpu& gpu : cluster.gpus) {
    if (gpu.Type() != GpuType::kFull) continue;
    const auto is_of_job = [&](const Holder& holder) { return IsPartOfJob(holder, objects); };
    if (room == Room::kBesideOtherWork && !gpu.holders.empty() &&
        std::ranges::none_of(gpu.holders, is_of_job)) {
      other_work.insert(gpu.holders.front().pod);
      continue;
    }
    TraceNode& node = by_name[gpu.node];
    node.model = gpu.model;
    ++node.gpus;
  }
  const auto vacant = std::make_shared<const Objects>(WithoutJobs(objects, other_work));
  std::vector<TraceNode> nodes;
  nodes.reserve(by_name.size());
  for (auto& [name, node] : by_name) {
    if (const Node* object = FindObject(vacant->nodes, "", name)) {
      // Zero would say that it is not stated.
      const auto left = [&](const char* resource, int64_t unit) {
        return std::max<int64_t>(object->allocatable.contains(resource) ? 1 : 0,
                                 Amount(object->allocatable, resource) / unit);
      };
      node.cpu = left("cpu", 1);
      node.memory_mib = left("memory", 1 << 20);
      node.labels = object->meta.labels;
      node.original = name;
      node.cluster = vacant;
    }
    nodes.push_back(Named(node, name));
  }
  return nodes;
}

bool IsOutOfService(const Node& node) {
  return node.cordoned || node.ready == false || std::ranges::any_of(node.taints, IsPassing);
}

int64_t SharedGpusIn(const Cluster& cluster) {
  return std::ranges::count_if(cluster.gpus, [](const Gpu& gpu) { return gpu.Type() != GpuType::kFull; });
}

std::string GpuResourceOf(const Cluster& cluster) {
  NameMap<int64_t> counts = {{std::string(kGpuResource), 0}};
  for (const Gpu& gpu : cluster.gpus) {
    if (gpu.Type() == GpuType::kFull && Contains(gpu.resource, "/")) ++counts[gpu.resource];
  }
  return std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })->first;
}

Regime RegimeOf(std::string name, const Objects& objects, std::string_view resource) {
  Regime regime{std::move(name)};
  if (!objects.cluster_queues.empty() || objects.HasVolcano()) {
    regime.kind = objects.cluster_queues.empty() ? Regime::Kind::kVolcano : Regime::Kind::kKueue;
    regime.setup = SetupOf(objects);
    return regime;
  }
  regime.quotas.is_by_namespace = true;
  for (const ResourceQuota& quota : objects.quotas) {
    const int64_t* hard = FindOrNull(quota.hard, fmt::format("requests.{}", resource));
    if (hard == nullptr || !quota.scopes.empty()) continue;
    const int64_t limit = Times(*hard, kWholeGpu);
    int64_t& tightest = regime.quotas.limits.try_emplace(quota.meta.ns, limit).first->second;
    tightest = std::min(tightest, limit);
    regime.kind = Regime::Kind::kStatic;
  }
  return regime;
}

}  // namespace gpuplan::replay
