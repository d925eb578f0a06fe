#include "analysis/assess/from_cluster.h"

#include "model/snapshot_objects.h"

namespace gpuplan::aicr {
namespace {

void AddGpuFacts(const Cluster& cluster, Snapshot& snapshot) {
  NameMap<std::vector<const Gpu*>> by_node;
  for (const Gpu& gpu : cluster.gpus) by_node[gpu.node].push_back(&gpu);
  MarkMaker facts;
  for (const auto& [node, gpus] : by_node) {
    facts.Add("gpus", std::to_string(gpus.size()), node);
    facts.Add("gpuModel", gpus.front()->model, node);
    const auto faulty = std::ranges::count(gpus, State::kError, &Gpu::state);
    if (faulty > 0) facts.Add("faultyGpus", std::to_string(faulty), node);
  }
  snapshot.node_facts.merge(std::move(facts).Finish(kNodeFactSection, snapshot));
}

void AddQueueQuotas(const kueue::QuotaHolder& holder, Entries& entries) {
  const std::string& name = holder.meta.name;
  if (!holder.parent.empty()) entries[name + ".cohort"] = holder.parent;
  for (const kueue::ResourceGroup& group : holder.groups) {
    for (const kueue::FlavorQuotas& flavor : group.flavors) {
      for (const kueue::Quota& quota : flavor.quotas) {
        const auto add = [&](const char* field, std::optional<int64_t> amount) {
          if (!amount) return;
          entries[fmt::format("{}.{}.{}.{}", name, flavor.flavor, quota.resource, field)] =
              AmountText(quota.resource, *amount);
        };
        add("nominalQuota", quota.nominal);
        add("borrowingLimit", quota.borrowing_limit);
        add("lendingLimit", quota.lending_limit);
      }
    }
  }
}

void AddVolcanoQuotas(const volcano::Queue& queue, Entries& entries) {
  const std::string& name = queue.meta.name;
  entries[name + ".weight"] = std::to_string(queue.weight);
  if (!queue.parent.empty()) entries[name + ".parent"] = queue.parent;
  for (const auto& [field, amounts] : {std::pair("guarantee", &queue.guarantee),
                                       {"deserved", &queue.deserved},
                                       {"capability", &queue.capability}}) {
    for (const auto& [resource, amount] : *amounts) {
      entries[fmt::format("{}.{}.{}", name, resource, field)] = AmountText(resource, amount);
    }
  }
}

// The count tells a kind of which there are none from one that was not read.
void AddQuotas(const Objects& objects, Snapshot& snapshot) {
  const auto section_of = [&](const char* kind, size_t count) -> Entries* {
    if (count == 0 && !objects.Listed(kind)) return nullptr;
    return &(snapshot.sections[fmt::format("Quota.{}", kind)] = {{"count", std::to_string(count)}});
  };
  if (Entries* entries = section_of("ResourceQuota", objects.quotas.size())) {
    for (const ResourceQuota& quota : objects.quotas) {
      for (const auto& [resource, amount] : quota.hard) {
        (*entries)[fmt::format("{}/{}.{}", quota.meta.ns, quota.meta.name, resource)] =
            AmountText(resource, amount);
      }
    }
  }
  if (Entries* entries = section_of("ClusterQueue", objects.cluster_queues.size())) {
    for (const auto& queue : objects.cluster_queues) AddQueueQuotas(queue, *entries);
  }
  if (Entries* entries = section_of("Cohort", objects.cohorts.size())) {
    for (const auto& cohort : objects.cohorts) AddQueueQuotas(cohort, *entries);
  }
  if (Entries* entries = section_of("Queue", objects.volcano_queues.size())) {
    for (const auto& queue : objects.volcano_queues) AddVolcanoQuotas(queue, *entries);
  }
}

}  // namespace

Snapshot SnapshotOfCluster(const ClusterInputs& inputs, const Cluster& cluster, std::optional<Time> clock) {
  Snapshot snapshot = SnapshotOfObjects(inputs.name, inputs.objects);
  snapshot.taken = clock;
  AddGpuFacts(cluster, snapshot);
  AddQuotas(inputs.objects, snapshot);
  NameNodes(snapshot);
  return snapshot;
}

}  // namespace gpuplan::aicr
