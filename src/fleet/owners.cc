#include "fleet/owners.h"

#include <tuple>

#include "base/text.h"

namespace gpuplan {
namespace {

// A Deployment names each ReplicaSet after itself and the hash that it also puts on the pods.
std::optional<OwnerRef> DeploymentBehind(const OwnerRef& owner, const Pod& pod) {
  const std::string_view hash = pod.meta.labels["pod-template-hash"];
  std::string_view name = owner.name;
  if (owner.kind != "ReplicaSet" || hash.empty() || !ConsumeSuffix(name, hash) || !ConsumeSuffix(name, "-")) {
    return std::nullopt;
  }
  return OwnerRef{"apps/v1", "Deployment", std::string(name)};
}

}  // namespace

const Metadata* FindOwner(const Objects& objects, std::string_view ns, const OwnerRef& owner) {
  if (owner.kind == "Pod") {
    const Pod* pod = FindObject(objects.pods, ns, owner.name);
    return pod != nullptr ? &pod->meta : nullptr;
  }
  using Key = std::tuple<std::string_view, std::string_view, std::string_view>;
  const auto key_of = [](const Workload& workload) {
    return Key(workload.meta.ns, workload.meta.name, workload.kind);
  };
  const Key wanted(ns, owner.name, owner.kind);
  const auto found = std::ranges::lower_bound(objects.workloads, wanted, {}, key_of);
  return found != objects.workloads.end() && key_of(*found) == wanted ? &found->meta : nullptr;
}

std::vector<OwnerRef> OwnerChain(const Objects& objects, const Pod& pod) {
  constexpr size_t kLongestChain = 8;  // Owner references can form a loop.
  std::vector<OwnerRef> chain;
  std::optional<OwnerRef> next = pod.meta.owner;
  while (next && next->kind != "Node" && chain.size() < kLongestChain) {
    chain.push_back(*next);
    const Metadata* owner = FindOwner(objects, pod.meta.ns, chain.back());
    next = owner != nullptr ? owner->owner : DeploymentBehind(chain.back(), pod);
  }
  return chain;
}

std::vector<Workload> ImpliedWorkloads(const Objects& objects) {
  std::vector<Workload> implied;
  for (const Pod& pod : objects.pods) {
    const std::optional<OwnerRef>& owner = pod.meta.owner;
    if (!owner || FindOwner(objects, pod.meta.ns, *owner) != nullptr) continue;
    if (const std::optional<OwnerRef> deployment = DeploymentBehind(*owner, pod)) {
      Workload& replica_set = implied.emplace_back();
      replica_set.kind = owner->kind;
      replica_set.meta.ns = pod.meta.ns;
      replica_set.meta.name = owner->name;
      replica_set.meta.owner = deployment;
    }
  }
  return implied;
}

Holder DescribeHolder(const Objects& objects, const PodName& name, std::string_view team_label) {
  Holder holder{.pod = name};
  if (const Pod* pod = FindObject(objects.pods, name.ns, name.name)) {
    for (const OwnerRef& owner : OwnerChain(objects, *pod)) holder.owners.push_back(owner.KindAndName());
    if (holder.owners.empty()) holder.owners.push_back("Pod/" + name.name);
    holder.team = pod->meta.labels[team_label];
  }
  if (const Namespace* ns = FindObject(objects.namespaces, "", name.ns);
      ns != nullptr && holder.team.empty()) {
    holder.team = ns->meta.labels[team_label];
  }
  if (holder.team.empty()) holder.team = name.ns;
  return holder;
}

}  // namespace gpuplan
