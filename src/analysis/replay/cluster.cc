#include "analysis/replay/cluster.h"

#include "model/job.h"
#include "sched/twin.h"

namespace gpuplan::replay {

std::vector<TraceNode> NodesOf(const Objects& objects, const Cluster& cluster, Notes& notes) {
  NameMap<TraceNode> by_name;
  int64_t shared = 0;
  for (const Gpu& gpu : cluster.gpus) {
    if (gpu.Type() != GpuType::kFull) {
      ++shared;
      continue;
    }
    TraceNode& node = by_name[gpu.node];
    node.model = gpu.model;
    ++node.gpus;
  }
  if (shared > 0) notes.Assume("replay.shared-gpus", {{"count", shared}});
  NameMap<Resources> daemons;
  for (const Pod& pod : objects.pods) {
    if (pod.IsBound() && pod.meta.owner && pod.meta.owner->kind == "DaemonSet") AddResources(daemons[pod.node], pod.requests);
  }
  std::vector<TraceNode> nodes;
  nodes.reserve(by_name.size());
  for (auto& [name, node] : by_name) {
    if (const Node* object = FindObject(objects.nodes, "", name)) {
      const auto left = [&](const char* resource) {
        return std::max<int64_t>(0, Amount(object->allocatable, resource) - Amount(daemons[object->meta.name], resource));
      };
      node.cpu = left("cpu");
      node.memory_mib = left("memory") >> 20;
      node.labels = object->meta.labels;
    }
    nodes.push_back(Named(node, name));
  }
  return nodes;
}

std::string GpuResourceOf(const Cluster& cluster) {
  NameMap<int64_t> counts = {{std::string(kGpuResource), 0}};
  for (const Gpu& gpu : cluster.gpus) {
    if (gpu.Type() == GpuType::kFull && Contains(gpu.resource, "/")) ++counts[gpu.resource];
  }
  return std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })->first;
}

int64_t GpusHeldBesideJobs(const Cluster& cluster) {
  const auto is_of_job = [](const Holder& holder) {
    return std::ranges::any_of(holder.owners, [](const std::string& owner) { return Contains(owner, "Job/"); });
  };
  return std::ranges::count_if(cluster.gpus, [&](const Gpu& gpu) {
    return gpu.Type() == GpuType::kFull && !gpu.holders.empty() && std::ranges::none_of(gpu.holders, is_of_job);
  });
}

Regime RegimeOf(std::string name, const Objects& objects, std::string_view resource) {
  Regime regime{std::move(name)};
  if (!objects.cluster_queues.empty()) {
    regime.kind = Regime::Kind::kKueue;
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
