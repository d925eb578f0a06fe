#include "sched/placement/filter.h"

#include <ranges>

#include "base/text.h"
#include "fleet/layout.h"
#include "fleet/node_match.h"

namespace gpuplan {
namespace {

bool Clash(const HostPort& a, const HostPort& b) {
  return a.port == b.port && a.protocol == b.protocol && (a.ip.empty() || b.ip.empty() || a.ip == b.ip);
}

// As a label selector writes it.
std::string FirstUnmet(const NodeConstraints& constraints, const Node& node) {
  for (const auto& [key, value] : constraints.selector.Entries()) {
    if (node.meta.labels.Find(key) != value) return fmt::format("{}={}", key, value);
  }
  for (const Requirement& each :
       constraints.affinity.empty() ? std::vector<Requirement>() : constraints.affinity.front()) {
    if (TermHolds({each}, node)) continue;
    if (each.op == "In" && each.values.size() == 1) return each.key + "=" + each.values.front();
    return std::string(Trim(fmt::format("{} {} {}", each.key, each.op, JoinSome(each.values))));
  }
  return "nodeName";
}

struct RefusalWords {
  Blocker blocker;
  const char* id;
};

constexpr auto kRefusalWords = std::to_array<RefusalWords>({
    {Blocker::kCapacity, "why.nodes-unschedulable"},
    {Blocker::kAffinity, "why.nodes-unselected"},
    {Blocker::kAffinity, "why.nodes-tainted"},
    {Blocker::kAffinity, "why.nodes-port"},
    {Blocker::kCapacity, "why.nodes-short"},
    {Blocker::kVolume, "why.nodes-volume"},
    {Blocker::kTopology, "why.nodes-spread"},
    {Blocker::kAffinity, "why.nodes-no-company"},
    {Blocker::kAffinity, "why.nodes-rivals"},
    {Blocker::kCapacity, "why.nodes-devices"},
    {Blocker::kTopology, "why.nodes-numa"},
});

}  // namespace

Filter::Filter(const PodShape& pod, Hosts& hosts, const Objects& objects)
    : shape(pod),
      neighbours(pod, hosts, objects),
      hosts_(hosts),
      resources_(hosts.ResourceNames()),
      room_(RoomFor(pod.requests, hosts.ResourceNames())) {}

std::optional<NodeRefusal> Filter::CheckNode(HostId host) const {
  const auto check = [&]() -> std::optional<NodeRefusal> {
    const Node& node = hosts_[host].node;
    const PodSpec& spec = *shape.spec;
    if (!SelectsNode(spec.nodes, node) || (!spec.node_name.empty() && spec.node_name != node.meta.name)) {
      return NodeRefusal::kSelector;
    }
    const Taint* taint = FirstUntolerated(node.taints, spec.nodes.tolerations);
    if (taint == nullptr) return std::nullopt;
    return taint->key.starts_with("node.kubernetes.io/") ? NodeRefusal::kUnschedulable : NodeRefusal::kTaint;
  };
  NodeChecks& checks = node_checks_ != nullptr ? *node_checks_ : own_checks_;
  if (host >= checks.size()) checks.resize(hosts_.Size());
  std::optional<std::optional<NodeRefusal>>& known = checks[host];
  return known ? *known : known.emplace(check());
}

std::optional<NodeRefusal> Filter::CheckHardware(HostId id) const {
  const Host& host = hosts_[id];
  if (!shape.claims.empty()) {
    const auto needs = hosts_.ClaimsToAllocate(shape, id);
    if (!needs || !PickDevices(*needs, host.devices)) return NodeRefusal::kDevices;
  }
  if (host.numa && !AlignToNuma(*shape.spec, *host.numa)) return NodeRefusal::kNuma;
  return std::nullopt;
}

const PodShape::BoundVolume* Filter::VolumeOutOfReach(const Node& node) const {
  for (const PodShape::BoundVolume& volume : shape.volumes) {
    if (!SelectsNode(volume.second, node)) return &volume;
  }
  return nullptr;
}

bool Filter::LacksRoom(const Host& host) const {
  return std::ranges::any_of(room_, [&](const Ask& ask) { return ask.amount > host.Free(ask.resource); });
}

bool Filter::ClashesOnPort(const Host& host) const {
  return std::ranges::any_of(shape.spec->ports, [&](const HostPort& wanted) {
    return std::ranges::any_of(host.pods, [&](PodId pod) {
      return std::ranges::any_of(hosts_.PodAt(pod).shape->spec->ports,
                                 [&](const HostPort& held) { return Clash(wanted, held); });
    });
  });
}

std::optional<NodeRefusal> Filter::Check(HostId id) const {
  if (const std::optional<NodeRefusal> refusal = CheckNode(id)) return refusal;
  const Host& host = hosts_[id];
  if (ClashesOnPort(host)) return NodeRefusal::kPort;
  if (LacksRoom(host)) return NodeRefusal::kResource;
  if (VolumeOutOfReach(host.node) != nullptr) return NodeRefusal::kVolume;
  if (!neighbours.AllowsSpread(host.node)) return NodeRefusal::kSpread;
  if (!neighbours.HasCompany(host.node)) return NodeRefusal::kNoCompany;
  if (neighbours.HasRivals(host.node)) return NodeRefusal::kRivals;
  return CheckHardware(id);
}

// It names GPUs if no node has enough of them. Otherwise it names what those that do are most often short of.
Reason Filter::ExplainShortage(std::span<const HostId> short_hosts) const {
  const auto is_gpu = [&](const Ask& ask) { return IsGpuResource(resources_[ask.resource]); };
  std::vector<HostId> with_gpus;
  std::ranges::copy_if(short_hosts, std::back_inserter(with_gpus), [&](HostId host) {
    return std::ranges::none_of(
        room_, [&](const Ask& ask) { return is_gpu(ask) && ask.amount > hosts_[host].Free(ask.resource); });
  });
  const std::span<const HostId> hosts = with_gpus.empty() ? short_hosts : with_gpus;
  const auto lacking = [&](const Ask& ask) {
    return std::ranges::count_if(hosts,
                                 [&](HostId host) { return ask.amount > hosts_[host].Free(ask.resource); });
  };
  const Ask worst =
      std::ranges::max(room_, {}, [&](const Ask& ask) { return std::pair(lacking(ask), is_gpu(ask)); });
  int64_t free = 0;
  int64_t most_free = 0;
  int64_t largest = 0;
  for (const HostId host : hosts) {
    free = std::min(free + std::max<int64_t>(0, hosts_[host].Free(worst.resource)), limits::kResourceAmount);
    most_free = std::max(most_free, hosts_[host].Free(worst.resource));
    largest = std::max(largest, hosts_[host].Allocatable(worst.resource));
  }
  const std::string& name = resources_[worst.resource];
  const Arguments arguments = {{"count", lacking(worst)},
                               {"resource", name},
                               {"wanted", AmountText(name, worst.amount)},
                               {"free", AmountText(name, free)},
                               {"most", AmountText(name, most_free)},
                               {"largest", AmountText(name, largest)}};
  if (largest < worst.amount) return {Blocker::kCapacity, {"why.nodes-small", arguments}};
  if (is_gpu(worst) && free >= worst.amount && most_free < worst.amount) {
    return {Blocker::kFragmentation, {"why.nodes-fragmented", arguments}};
  }
  if (most_free <= 0) return {Blocker::kCapacity, {"why.nodes-none-free", arguments}};
  return {Blocker::kCapacity, {most_free < worst.amount ? "why.nodes-full" : "why.nodes-short", arguments}};
}

Arguments Filter::ArgumentsOf(NodeRefusal refusal, std::span<const HostId> hosts) const {
  const Node& first = hosts_[hosts[0]].node;
  Arguments arguments = {{"count", hosts.size()}};
  if (refusal == NodeRefusal::kTaint) {
    arguments.emplace_back("taint", FirstUntolerated(first.taints, shape.spec->nodes.tolerations)->key);
  }
  if (refusal == NodeRefusal::kSelector) {
    arguments.emplace_back("unmet", shape.spec->is_anonymous ? "..." : FirstUnmet(shape.spec->nodes, first));
  }
  if (refusal == NodeRefusal::kVolume) {
    const auto& [claim, nodes] = *VolumeOutOfReach(first);
    Append(arguments, {{"name", claim}, {"unmet", FirstUnmet(nodes, first)}});
  }
  return arguments;
}

// Nodes without its kind of GPU would only hide why those with it refuse.
Reasons Filter::Explain(std::span<const HostId> candidates) const {
  const auto has_its_gpus = [&](HostId host) {
    return std::ranges::none_of(room_, [&](const Ask& ask) {
      return IsGpuResource(resources_[ask.resource]) && hosts_[host].Allocatable(ask.resource) == 0;
    });
  };
  const bool some_have_them = std::ranges::any_of(candidates, has_its_gpus);
  std::map<NodeRefusal, std::vector<HostId>> refused;
  for (const HostId host : candidates) {
    if (some_have_them && !has_its_gpus(host)) continue;
    if (const std::optional<NodeRefusal> refusal = Check(host)) refused[*refusal].push_back(host);
  }
  if (refused.empty()) return {{Blocker::kCapacity, {"why.no-nodes"}}};
  Reasons reasons;
  for (const auto& [refusal, hosts] : std::views::reverse(refused)) {
    const auto& [blocker, id] = kRefusalWords.at(static_cast<size_t>(refusal));
    reasons.push_back(refusal == NodeRefusal::kResource ? ExplainShortage(hosts)
                                                        : Reason{blocker, {id, ArgumentsOf(refusal, hosts)}});
  }
  return reasons;
}

}  // namespace gpuplan
