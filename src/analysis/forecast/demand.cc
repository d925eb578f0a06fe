#include "analysis/forecast/demand.h"

#include <map>
#include <set>

#include "base/numbers.h"
#include "base/text.h"
#include "fleet/layout.h"

namespace gpuplan {
namespace {

using WorkloadKey = std::pair<std::string, std::string>;  // Namespace, Kind/name.

// The pods under one owner in one pool.
struct PodGroup {
  std::set<std::string> pods;
  int64_t units = 0;
  WorkloadKey top;
};
using GroupsByOwner = std::map<WorkloadKey, PodGroup>;

// Every owner in the chain gets the pod, since an HPA may target any of them.
void AddToOwners(const Holder& holder, GroupsByOwner& groups) {
  if (holder.reserves_for_others) return;
  const std::vector<std::string> owners =
      holder.owners.empty() ? std::vector{"Pod/" + holder.pod.name} : holder.owners;
  for (const std::string& owner : std::set(owners.begin(), owners.end())) {
    PodGroup& group = groups[{holder.pod.ns, owner}];
    group.pods.insert(holder.pod.name);
    group.units += std::max<int64_t>(holder.units, 1);
    group.top = {holder.pod.ns, owners.back()};
  }
}

void PlacePending(const Cluster& cluster, const std::vector<PoolCensus>& pools, ClusterDemand& demand,
                  NameMap<GroupsByOwner>& groups, Notes& notes) {
  NameMap<double> free;
  for (const PoolCensus& pool : pools) {
    free[pool.pool.name] = static_cast<double>(pool.units.value_or(0)) - pool.held_units.value_or(0);
  }
  // Pods with a choice go last, so that they take the room which the others leave.
  std::vector<const PendingPod*> order;
  order.reserve(cluster.pending.size());
  for (const PendingPod& pod : cluster.pending) order.push_back(&pod);
  std::ranges::stable_sort(order, {}, [](const PendingPod* pod) { return pod->pools.size(); });

  std::vector<std::string> homeless;
  for (const PendingPod* pod : order) {
    std::vector<std::string> choices = pod->pools;
    std::erase_if(choices, [&](const std::string& name) { return !free.contains(name); });
    if (choices.empty()) {
      homeless.push_back(pod->holder.pod.ns + "/" + pod->holder.pod.name);
      continue;
    }
    const std::string& pool =
        *std::ranges::max_element(choices, {}, [&](const std::string& name) { return free[name]; });
    free[pool] -= static_cast<double>(pod->holder.units);
    demand.pools[pool].pending_units += pod->holder.units;
    AddToOwners(pod->holder, groups[pool]);
  }
  if (!homeless.empty()) {
    notes.Warn("note.pending-without-pool", {{"count", homeless.size()}, {"names", JoinSome(homeless)}});
  }
  if (!order.empty() && order.back()->pools.size() > 1) notes.Assume("note.pending-placed");
}

// A platform that shows workloads in place of pods tells only the mode that each asks for.
void AddStatedWorkloads(const Objects& objects, const std::vector<PoolCensus>& pools,
                        NameMap<GroupsByOwner>& groups) {
  constexpr int64_t kMostReplicas = 100'000;
  for (const Workload& workload : objects.workloads) {
    for (const auto& [resource, units] : workload.requests) {
      if (!IsGpuResource(resource) || pools.empty()) continue;
      const Mode mode =
          Contains(resource, "/mig-") ? Mode::kMig : (Contains(resource, "vgpu") ? Mode::kVgpu : Mode::kGpu);
      const auto likeliest = std::ranges::max_element(pools, {}, [&](const PoolCensus& pool) {
        return std::pair(pool.pool.mode == mode, pool.held_units);
      });
      const std::string name = workload.kind + "/" + workload.meta.name;
      if (workload.replicas > 0) {
        std::erase_if(groups[likeliest->pool.name],
                      [](const auto& entry) { return entry.first.second.starts_with("Pod/"); });
      }
      for (int64_t i = 0; i < std::min(workload.replicas, kMostReplicas); ++i) {
        AddToOwners(
            {.pod = {workload.meta.ns, fmt::format("{}#{}", name, i)}, .owners = {name}, .units = units},
            groups[likeliest->pool.name]);
      }
    }
  }
}

std::vector<PoolWorkload> WorkloadsOf(const GroupsByOwner& groups, const Objects& objects,
                                      std::set<const Autoscaler*>& autoscalers) {
  std::map<WorkloadKey, PoolWorkload> tops;
  for (const auto& [key, group] : groups) {
    if (key == group.top) tops[key] = {key.first, key.second, std::ssize(group.pods), group.units};
  }
  for (const Autoscaler& autoscaler : objects.autoscalers) {
    const PodGroup* target =
        FindOrNull(groups, WorkloadKey(autoscaler.meta.ns, autoscaler.target.KindAndName()));
    PoolWorkload* workload = target != nullptr ? FindOrNull(tops, target->top) : nullptr;
    if (workload == nullptr) continue;
    autoscalers.insert(&autoscaler);
    const int64_t pods = std::ssize(target->pods);
    const int64_t current = std::max(autoscaler.current_replicas.value_or(0), pods);
    workload->max_replicas = workload->max_replicas.value_or(0) + autoscaler.max_replicas;
    workload->autoscaled_units +=
        std::max<int64_t>(0, autoscaler.max_replicas - current) * DivideRoundingUp(target->units, pods);
  }
  std::vector<PoolWorkload> workloads;
  workloads.reserve(tops.size());
  for (auto& [key, workload] : tops) workloads.push_back(std::move(workload));
  std::ranges::stable_sort(workloads, std::greater(), &PoolWorkload::units);
  return workloads;
}

void CountQuotas(const Objects& objects, ClusterDemand& demand) {
  int64_t count = 0;
  for (const ResourceQuota& quota : objects.quotas) {
    const size_t before = demand.quotas.size();
    for (const auto& [key, hard] : quota.hard) {
      std::string_view resource = key;
      ConsumePrefix(resource, "requests.");
      if (!IsGpuResource(resource)) continue;
      const int64_t* used = FindOrNull(quota.used, key);
      demand.quotas.push_back({quota.meta.ns, quota.meta.name, std::string(resource), hard,
                               used != nullptr ? std::optional(*used) : std::nullopt});
    }
    if (demand.quotas.size() > before) ++count;
  }
  if (objects.Listed("ResourceQuota")) demand.quota_count = count;
}

}  // namespace

bool PoolDemand::HasAutoscaler() const {
  return std::ranges::any_of(workloads,
                             [](const PoolWorkload& workload) { return workload.max_replicas.has_value(); });
}

int64_t PoolDemand::AutoscaledUnits() const {
  int64_t units = 0;
  for (const PoolWorkload& workload : workloads) units += workload.autoscaled_units;
  return units;
}

ClusterDemand CountDemand(const Cluster& cluster, const Objects& objects,
                          const std::vector<PoolCensus>& pools, Notes& notes) {
  ClusterDemand demand;
  NameMap<GroupsByOwner> groups;
  for (const Gpu& gpu : cluster.gpus) {
    for (const Device* device : gpu.Devices()) {
      for (const Holder& holder : device->holders) AddToOwners(holder, groups[device->pool]);
    }
  }
  PlacePending(cluster, pools, demand, groups, notes);
  if (!cluster.pods_listed) AddStatedWorkloads(objects, pools, groups);

  std::set<WorkloadKey> workloads;
  std::set<PodName> pods;
  std::set<const Autoscaler*> autoscalers;
  for (const auto& [pool, owners] : groups) {
    demand.pools[pool].workloads = WorkloadsOf(owners, objects, autoscalers);
    for (const auto& [key, group] : owners) {
      workloads.insert(group.top);
      for (const std::string& pod : group.pods) pods.insert({key.first, pod});
    }
  }
  demand.workloads = std::ssize(workloads);
  demand.replicas = std::ssize(pods);
  if (objects.Listed("HorizontalPodAutoscaler")) demand.autoscalers = std::ssize(autoscalers);
  CountQuotas(objects, demand);
  return demand;
}

}  // namespace gpuplan
