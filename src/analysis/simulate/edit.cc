#include "analysis/simulate/edit.h"

#include "analysis/simulate/quota_figures.h"
#include "analysis/simulate/volcano_figures.h"
#include "base/text.h"
#include "fleet/layout.h"
#include "sched/placement/node_kinds.h"

namespace gpuplan {
namespace {

void KeepStatus(const auto& /*old*/, auto& /*applied*/) {}

void KeepStatus(const Node& old, Node& applied) {
  if (!applied.allocatable.empty()) return;
  applied.capacity = old.capacity;
  applied.allocatable = old.allocatable;
  applied.ready = old.ready;
  applied.cordoned |= old.cordoned;
  if (applied.taints.empty()) applied.taints = old.taints;
  // The kubelet's labels are not the manifest's to remove.
  for (const auto& [key, value] : old.meta.labels.Entries()) {
    if (!applied.meta.labels.Find(key)) applied.meta.labels.Add(key, value);
  }
}

void KeepStatus(const ResourceQuota& old, ResourceQuota& applied) {
  applied.used = old.scopes == applied.scopes ? old.used : Resources();
}
void KeepStatus(const NodePool& old, NodePool& applied) { applied.used = old.used; }

void KeepStatus(const volcano::Queue& old, volcano::Queue& applied) {
  applied.state = old.state;
  applied.created = old.created;
}

template <typename Object>
void Prune(const char* kind, const std::vector<Object>& applied, std::vector<Object>& list,
           std::vector<std::string>& pruned) {
  if (applied.empty()) return;
  std::erase_if(list, [&](const Object& object) {
    if (FindObject(applied, object.meta.ns, object.meta.name) != nullptr) return false;
    pruned.push_back(ObjectName(kind, object.meta));
    return true;
  });
}

// Volcano lets nobody delete these two.
void KeepVolcanosOwn(const std::vector<volcano::Queue>& old, std::vector<volcano::Queue>& applied) {
  for (const std::string_view name : {volcano::kDefaultQueue, volcano::kRootQueue}) {
    const volcano::Queue* own = FindObject(old, "", name);
    if (own == nullptr || applied.empty() || FindObject(applied, "", name) != nullptr) continue;
    const auto is_before = [&](const volcano::Queue& each) { return each.meta.name < name; };
    applied.insert(std::ranges::partition_point(applied, is_before), *own);
  }
}

Node Sound(Node node) {
  node.ready = true;
  node.cordoned = false;
  std::erase_if(node.taints, [](const Taint& taint) { return taint.key.starts_with("node.kubernetes.io/"); });
  for (auto& [name, amount] : node.allocatable) {
    if (IsGpuResource(name)) amount = std::max(amount, Amount(node.capacity, name));
  }
  return node;
}

NameMap<Resources> TakenByDaemonSets(const Objects& live) {
  NameMap<Resources> taken;
  for (const Pod& pod : live.pods) {
    if (pod.finished || !pod.meta.owner || pod.meta.owner->kind != "DaemonSet") continue;
    AddResources(taken[pod.node], pod.requests);
    ++taken[pod.node]["pods"];
  }
  return taken;
}

Result<Node> NodeLike(const std::string& name, const Objects& setup, const Objects& live) {
  NameMap<Resources> daemons = TakenByDaemonSets(live);
  if (const Node* model = FindObject(setup.nodes, "", name)) {
    Node node = Sound(*model);
    for (auto& [resource, amount] : node.allocatable) {
      amount -= std::min(amount, Amount(daemons[name], resource));
    }
    return node;
  }
  if (const NodePool* pool = FindObject(setup.node_pools, "", name)) {
    const NodeKinds kinds = KindsOf(*pool, setup, daemons);
    if (!kinds.known.empty()) return kinds.known.back().node;
    return BadInput(fmt::format("nothing tells what a node of the pool \"{}\" is like", name),
                    "Give a Node's manifest with --apply.");
  }
  std::vector<std::string> names;
  names.reserve(setup.node_pools.size() + setup.nodes.size());
  for (const NodePool& pool : setup.node_pools) names.push_back(pool.meta.name);
  for (const Node& node : setup.nodes) names.push_back(node.meta.name);
  return BadInput(fmt::format("there is no node or pool \"{}\"", Excerpt(name)),
                  names.empty() ? "No Nodes were read." : Suggest(name, names));
}

// It has the same devices and NUMA zones as its model, all free.
void CopyEquipment(const std::string& model, const std::string& name, const Objects& setup, Objects& added) {
  for (DeviceSlice slice : setup.device_slices) {
    if (slice.node != model) continue;
    slice.meta.name += " " + name;
    slice.node = slice.pool = name;
    added.device_slices.push_back(std::move(slice));
  }
  if (const NumaTopology* numa = FindObject(setup.numa, "", model)) {
    added.numa.push_back(*numa);
    added.numa.back().meta.name = name;
    for (NumaZone& zone : added.numa.back().zones) zone.available = zone.allocatable;
  }
}

Status AddNodesLike(const NodeAddition& addition, const Objects& setup, const Objects& live, Objects& added) {
  ASSIGN_OR_RETURN(const Node model, NodeLike(addition.like, setup, live));
  if (setup.nodes.size() + added.nodes.size() + static_cast<size_t>(addition.count) > limits::kTwinNodes) {
    return BadInput(fmt::format("that makes more than {} nodes", limits::kTwinNodes), "Add fewer.");
  }
  const std::string prefix = addition.like + "+";
  const int64_t earlier = std::ranges::count_if(
      added.nodes, [&](const Node& node) { return node.meta.name.starts_with(prefix); });
  for (int64_t i = 1; i <= addition.count; ++i) {
    Node& node = added.nodes.emplace_back(model);
    node.meta.name = prefix + std::to_string(earlier + i);
    node.meta.labels = {{kHostnameLabel, node.meta.name}};
    for (const auto& [key, value] : model.meta.labels.Entries()) {
      if (key != kHostnameLabel) node.meta.labels.Add(key, value);
    }
    CopyEquipment(addition.like, node.meta.name, setup, added);
  }
  return Ok();
}

Status Cordon(const std::string& target, Edited& edited) {
  const size_t equals = target.find('=');
  std::vector<std::string> names;
  bool found = false;
  for (Node& node : edited.setup.nodes) {
    names.push_back(node.meta.name);
    const bool is_meant = equals == std::string::npos
                              ? node.meta.name == target
                              : node.meta.labels.Find(target.substr(0, equals)) == target.substr(equals + 1);
    if (!is_meant) continue;
    found = node.cordoned = true;
    if (!Has(edited.drained, node.meta.name)) edited.drained.push_back(node.meta.name);
  }
  if (found) return Ok();
  if (equals != std::string::npos) {
    return BadInput(fmt::format("no node has the label {}", Excerpt(target)),
                    "Check it with `kubectl get nodes --show-labels`.");
  }
  return BadInput(fmt::format("there is no node \"{}\"", Excerpt(target)),
                  names.empty() ? "No Nodes were read." : Suggest(target, names));
}

}  // namespace

void ApplyManifests(const Objects& manifests, Objects& setup) {
  ForEachListMember([&](const char* /*name*/, auto list) {
    auto applied = manifests.*list;
    for (auto& object : applied) {
      object.meta.resource_version = std::numeric_limits<int64_t>::max();
      if constexpr (requires { object.used; }) object.used.clear();  // It may be another cluster's.
      if (const auto* old = FindObject(setup.*list, object.meta.ns, object.meta.name)) {
        KeepStatus(*old, object);
      }
    }
    Append(setup.*list, std::move(applied));
  });
  setup.Normalize();
}

Objects InGoodOrder(Objects setup) {
  for (Node& node : setup.nodes) node = Sound(std::move(node));
  return setup;
}

Objects WithNodeInOrder(Objects setup, const std::string& name) {
  for (Node& node : setup.nodes) {
    if (node.meta.name == name) node = Sound(std::move(node));
  }
  return setup;
}

Result<Edited> Edit(Objects setup, const Change& change, const Objects& live) {
  const std::vector<volcano::Queue> old_queues = setup.volcano_queues;
  Edited edited{std::move(setup)};
  Objects applied = change.manifests.setup;
  applied.Normalize();
  for (const kueue::LocalQueue& local : applied.local_queues) {
    const kueue::LocalQueue* old = FindObject(edited.setup.local_queues, local.meta.ns, local.meta.name);
    if (old == nullptr || old->cluster_queue == local.cluster_queue) continue;
    return BadInput(fmt::format("{}: its clusterQueue is immutable", ObjectName("LocalQueue", local.meta)),
                    "A cluster would refuse this. Give the new LocalQueue another name.");
  }
  if (change.prunes) {
    Prune("ClusterQueue", applied.cluster_queues, edited.setup.cluster_queues, edited.pruned);
    Prune("Cohort", applied.cohorts, edited.setup.cohorts, edited.pruned);
    Prune("LocalQueue", applied.local_queues, edited.setup.local_queues, edited.pruned);
    Prune("ResourceQuota", applied.quotas, edited.setup.quotas, edited.pruned);
    KeepVolcanosOwn(old_queues, applied.volcano_queues);
    Prune("Queue", applied.volcano_queues, edited.setup.volcano_queues, edited.pruned);
  }
  ApplyManifests(applied, edited.setup);
  for (const QuotaSetting& setting : change.quotas) {
    ASSIGN_OR_RETURN(edited.quotas.emplace_back(),
                     InContext("--set-quota", FindQuotaFigure(setting, edited.setup)));
    SetQuotaFigure(edited.quotas.back(), edited.setup);
  }
  RETURN_IF_ERROR(CheckVolcanoQueues(old_queues, edited.setup.volcano_queues));
  Objects added;
  for (const NodeAddition& addition : change.additions) {
    RETURN_IF_ERROR(InContext("--add-nodes", AddNodesLike(addition, edited.setup, live, added)));
  }
  for (const std::string& target : change.drains) {
    RETURN_IF_ERROR(InContext("--drain", Cordon(target, edited)));
  }
  ApplyManifests(added, edited.setup);
  return edited;
}

}  // namespace gpuplan
