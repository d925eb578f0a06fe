#include "sched/placement/filter.h"

#include <ranges>

#include "fleet/layout.h"
#include "fleet/node_match.h"

namespace gpuplan {
namespace {

bool Clash(const HostPort& a, const HostPort& b) {
  return a.port == b.port && a.protocol == b.protocol && (a.ip.empty() || b.ip.empty() || a.ip == b.ip);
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
      room_(RoomFor(pod.requests, hosts.ResourceNames())),
      node_checks_(hosts.Size()) {}

std::optional<Refusal> Filter::CheckNode(HostId host) const {
  const auto check = [&]() -> std::optional<Refusal> {
    const Node& node = hosts_[host].node;
    const PodSpec& spec = *shape.spec;
    if (!SelectsNode(spec.nodes, node) || (!spec.node_name.empty() && spec.node_name != node.meta.name)) {
      return Refusal::kSelector;
    }
    const Taint* taint = FirstUntolerated(node.taints, spec.nodes.tolerations);
    if (taint == nullptr) return std::nullopt;
    return taint->key.starts_with("node.kubernetes.io/") ? Refusal::kUnschedulable : Refusal::kTaint;
  };
  std::optional<std::optional<Refusal>>& known = node_checks_[host];
  return known ? *known : known.emplace(check());
}

std::optional<Refusal> Filter::CheckHardware(HostId id) const {
  const Host& host = hosts_[id];
  if (!shape.claims.empty()) {
    const auto needs = hosts_.ClaimsToAllocate(shape, id);
    if (!needs || !PickDevices(*needs, host.devices)) return Refusal::kDevices;
  }
  if (host.numa && !AlignToNuma(*shape.spec, *host.numa)) return Refusal::kNuma;
  return std::nullopt;
}

bool Filter::ClashesOnPort(const Host& host) const {
  return std::ranges::any_of(shape.spec->ports, [&](const HostPort& wanted) {
    return std::ranges::any_of(host.pods, [&](PodId pod) {
      return std::ranges::any_of(hosts_.PodAt(pod).shape->spec->ports,
                                 [&](const HostPort& held) { return Clash(wanted, held); });
    });
  });
}

std::optional<Refusal> Filter::Check(HostId id) const {
  if (const std::optional<Refusal> refusal = CheckNode(id)) return refusal;
  const Host& host = hosts_[id];
  if (ClashesOnPort(host)) return Refusal::kPort;
  if (std::ranges::any_of(room_, [&](const Ask& ask) { return ask.amount > host.Free(ask.resource); })) {
    return Refusal::kResource;
  }
  if (!neighbours.AllowsSpread(host.node)) return Refusal::kSpread;
  if (!neighbours.HasCompany(host.node)) return Refusal::kNoCompany;
  if (neighbours.HasRivals(host.node)) return Refusal::kRivals;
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
  return {Blocker::kCapacity, {"why.nodes-short", arguments}};
}

Reasons Filter::Explain(std::span<const HostId> candidates) const {
  std::map<Refusal, std::vector<HostId>> refused;
  for (const HostId host : candidates) {
    if (const std::optional<Refusal> refusal = Check(host)) refused[*refusal].push_back(host);
  }
  if (refused.empty()) return {{Blocker::kCapacity, {"why.no-nodes"}}};
  Reasons reasons;
  for (const auto& [refusal, hosts] : std::views::reverse(refused)) {
    const auto& [blocker, id] = kRefusalWords.at(static_cast<size_t>(refusal));
    Arguments arguments = {{"count", hosts.size()}};
    if (refusal == Refusal::kTaint) {
      arguments.emplace_back(
          "taint", FirstUntolerated(hosts_[hosts[0]].node.taints, shape.spec->nodes.tolerations)->key);
    }
    reasons.push_back(refusal == Refusal::kResource ? ExplainShortage(hosts)
                                                    : Reason{blocker, {id, arguments}});
  }
  return reasons;
}

}  // namespace gpuplan
