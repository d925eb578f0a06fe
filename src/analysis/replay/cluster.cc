#include "analysis/replay/cluster.h"

#include <set>

#include "base/text.h"
#include "sched/twin.h"

namespace gpuplan::replay {
namespace {

// Whether a history of jobs has it.
bool IsPartOfJob(const Holder& holder, const Objects& objects) {
  const Pod* pod = FindObject(objects.pods, holder.pod.ns, holder.pod.name);
  if (pod != nullptr && pod->spec && !pod->spec->kueue_workload.empty()) return true;
  return std::ranges::any_of(holder.owners, [](const std::string& owner) {
    return Contains(owner, "Job/") || owner.starts_with("JobSet/");
  });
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
  NameMap<Resources> taken;
  for (const Pod& pod : objects.pods) {
    const bool is_daemon = pod.meta.owner && pod.meta.owner->kind == "DaemonSet";
    if (pod.IsBound() && (is_daemon || other_work.contains({pod.meta.ns, pod.meta.name}))) {
      AddResources(taken[pod.node], pod.requests);
    }
  }
  std::vector<TraceNode> nodes;
  nodes.reserve(by_name.size());
  for (auto& [name, node] : by_name) {
    if (const Node* object = FindObject(objects.nodes, "", name)) {
      // Zero would say that it is not stated.
      const auto left = [&](const char* resource, int64_t unit) {
        const int64_t all = Amount(object->allocatable, resource) / unit;
        return std::max(std::min<int64_t>(all, 1), all - Amount(taken[object->meta.name], resource) / unit);
      };
      node.cpu = left("cpu", 1);
      node.memory_mib = left("memory", 1 << 20);
      node.labels = object->meta.labels;
    }
    nodes.push_back(Named(node, name));
  }
  return nodes;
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
