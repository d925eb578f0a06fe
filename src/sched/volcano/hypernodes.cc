#include "sched/volcano/hypernodes.h"

#include <numeric>

#include "fleet/node_match.h"

namespace gpuplan::volcano {
namespace {

// A node that a simulation adds is named after its model, and is beside it.
NameMap<std::vector<HostId>> HostsByModel(const Hosts& hosts) {
  NameMap<std::vector<HostId>> by_name;
  for (HostId host = 0; host < hosts.Size(); ++host) {
    const std::string& name = hosts[host].node.meta.name;
    by_name[name.substr(0, name.find('+'))].push_back(host);
  }
  return by_name;
}

std::vector<HostId> OwnHosts(const HyperNode& hyper, const NameMap<std::vector<HostId>>& by_name,
                             const Hosts& hosts) {
  std::vector<std::string> names = hyper.nodes;
  for (const std::string& pattern : hyper.node_patterns) {
    Append(names, NamesMatching(pattern, Keys(by_name)).value_or(std::vector<std::string>()));
  }
  std::vector<HostId> members;
  for (const std::string& name : names) {
    if (const std::vector<HostId>* named = FindOrNull(by_name, name)) Append(members, *named);
  }
  for (const LabelSelector& selector : hyper.node_selectors) {
    for (HostId host = 0; host < hosts.Size(); ++host) {
      if (Selects(selector, hosts[host].node.meta.labels)) members.push_back(host);
    }
  }
  return members;
}

}  // namespace

bool Domain::Holds(std::span<const HostId> some) const {
  return std::ranges::all_of(some, [&](HostId host) { return std::ranges::binary_search(hosts, host); });
}

HyperNodes::HyperNodes(const std::vector<HyperNode>& objects, const Hosts& hosts) {
  std::vector<const HyperNode*> upwards;
  upwards.reserve(objects.size());
  for (const HyperNode& hyper : objects) upwards.push_back(&hyper);
  std::ranges::stable_sort(upwards, {}, &HyperNode::tier);
  const auto by_name = objects.empty() ? NameMap<std::vector<HostId>>() : HostsByModel(hosts);
  NameMap<size_t> done;
  domains_.clear();
  for (const HyperNode* hyper : upwards) {
    std::vector<HostId> members = OwnHosts(*hyper, by_name, hosts);
    for (const std::string& child : hyper->children) {
      if (const size_t* below = FindOrNull(done, child)) Append(members, domains_[*below].hosts);
    }
    std::ranges::sort(members);
    members.erase(std::unique(members.begin(), members.end()), members.end());
    done[hyper->meta.name] = domains_.size();
    domains_.push_back({hyper->meta.name, hyper->tier, std::move(members)});
    if (!hyper->tier_name.empty()) tiers_[hyper->tier_name] = hyper->tier;
  }
  Domain cluster{"", upwards.empty() ? 1 : upwards.back()->tier + 1, std::vector<HostId>(hosts.Size())};
  std::iota(cluster.hosts.begin(), cluster.hosts.end(), 0);
  domains_.push_back(std::move(cluster));
}

std::optional<int64_t> HyperNodes::TierOf(const Nearness& nearness) const {
  if (!nearness.is_hard) return Cluster().tier;
  const int64_t* named = FindOrNull(tiers_, nearness.tier_name);
  return nearness.tier || named == nullptr ? nearness.tier : *named;
}

}  // namespace gpuplan::volcano
