#include "sched/placement/hosts.h"

namespace gpuplan {
namespace {

void ImplyTaint(const char* key, Node& node) {
  const auto is_there = [&](const Taint& taint) { return taint.key == key && taint.effect == "NoSchedule"; };
  if (std::ranges::none_of(node.taints, is_there)) {
    node.taints.insert(node.taints.begin(), {key, "", "NoSchedule"});
  }
}

void AddAt(std::vector<int64_t>& amounts, Id resource, int64_t amount) {
  if (resource >= amounts.size()) amounts.resize(resource + 1);
  amounts[resource] += amount;
}

}  // namespace

Weight WeightOf(const PodShape& shape) {
  constexpr Weight kUnstated{100, int64_t{200} << 20};
  Weight weight{Amount(shape.requests, "cpu"), Amount(shape.requests, "memory")};
  for (const Container& container : shape.spec->containers) {
    const auto lacks = [&](const char* name) {
      return (!container.is_init || container.is_sidecar) && !container.requests.contains(name) &&
             !container.limits.contains(name);
    };
    weight.cpu += lacks("cpu") ? kUnstated.cpu : 0;
    weight.memory += lacks("memory") ? kUnstated.memory : 0;
  }
  return weight;
}

HostId Hosts::Put(Node node) {
  const auto [entry, is_new] = by_name_.try_emplace(node.meta.name, hosts_.size());
  Host& host = is_new ? hosts_.emplace_back() : hosts_[entry->second];
  if (node.ready == false) ImplyTaint("node.kubernetes.io/not-ready", node);
  if (node.cordoned) ImplyTaint("node.kubernetes.io/unschedulable", node);
  node.allocatable.try_emplace("pods", limits::kResourceAmount);  // Only a node written by hand lacks it.
  host.allocatable.clear();
  for (const auto& [name, amount] : node.allocatable) AddAt(host.allocatable, resources_.IdOf(name), amount);
  host.node = std::move(node);
  openings_.push_back(entry->second);
  return entry->second;
}

void Hosts::DropLast() {
  by_name_.erase(hosts_.back().node.meta.name);
  hosts_.pop_back();
}

void Hosts::Equip(const Objects& objects) {
  for (auto& [name, devices] : DevicesByNode(objects.device_slices)) {
    const HostId* host = Find(name);
    if (host != nullptr && hosts_[*host].devices.empty()) hosts_[*host].devices = std::move(devices);
  }
  for (const NumaTopology& numa : objects.numa) {
    const HostId* host = Find(numa.meta.name);
    if (host != nullptr && !hosts_[*host].numa) hosts_[*host].numa = unclaimed_numa_[*host] = numa;
  }
}

const size_t* Hosts::SharedClaim(const std::string& name) const {
  const size_t* claim = FindOrNull(shared_claims_, name);
  return claim != nullptr && claims_[*claim].users > 0 ? claim : nullptr;
}

std::optional<std::vector<const ClaimNeed*>> Hosts::ClaimsToAllocate(const PodShape& shape,
                                                                     HostId host) const {
  std::vector<const ClaimNeed*> needs;
  for (const ClaimNeed& need : shape.claims) {
    const size_t* shared = SharedClaim(need.shared_name);
    if (shared != nullptr && claims_[*shared].host != host) return std::nullopt;
    if (shared == nullptr) needs.push_back(&need);
  }
  return needs;
}

PodId Hosts::Bind(Resident resident) {
  const Host& host = hosts_[resident.host];
  const PodShape& shape = *resident.shape;
  if (host.numa) resident.numa = AlignToNuma(*shape.spec, *host.numa).value_or(NumaShare());
  for (const ClaimNeed& need : shape.claims) {
    if (const size_t* shared = SharedClaim(need.shared_name)) resident.claims.push_back(*shared);
  }
  const auto needs = ClaimsToAllocate(shape, resident.host).value_or(std::vector<const ClaimNeed*>());
  const auto picked = PickDevices(needs, host.devices);
  for (size_t i = 0; picked && i < needs.size(); ++i) {
    resident.claims.push_back(claims_.size());
    claims_.push_back({needs[i]->shared_name, resident.host, (*picked)[i]});
  }
  pods_.push_back(std::move(resident));
  SetBound(pods_.size() - 1, true);
  return pods_.size() - 1;
}

PodId Hosts::Adopt(Resident resident) {
  pods_.push_back(std::move(resident));
  SetBound(pods_.size() - 1, true);
  Resident& adopted = pods_.back();
  if (NumaTopology* unclaimed = FindOrNull(unclaimed_numa_, adopted.host)) {
    adopted.numa = GuessNumaShare(*adopted.shape->spec, *unclaimed);
  }
  return pods_.size() - 1;
}

void Hosts::AdoptClaims(const std::vector<DeviceClaim>& claims, const NameMap<PodId>& pods_by_name) {
  std::map<DeviceName, std::pair<HostId, size_t>> places;
  for (HostId host = 0; !claims.empty() && host < hosts_.size(); ++host) {
    for (size_t i = 0; i < hosts_[host].devices.size(); ++i) places[hosts_[host].devices[i].name] = {host, i};
  }
  for (const DeviceClaim& claim : claims) {
    HeldClaim held{claim.meta.ns + "/" + claim.meta.name};
    for (const DeviceName& name : claim.allocated) {
      const auto* place = FindOrNull(places, name);
      if (place == nullptr || (!held.devices.empty() && place->first != held.host)) continue;
      held.host = place->first;
      held.devices.push_back(place->second);
    }
    if (held.devices.empty()) continue;
    const size_t id = claims_.size();
    claims_.push_back(std::move(held));
    for (const std::string& name : claim.pods) {
      const PodId* pod = FindOrNull(pods_by_name, claim.meta.ns + "/" + name);
      if (pod == nullptr) continue;
      pods_[*pod].claims.push_back(id);
      CountUser(id, 1);
    }
    if (claims_[id].users == 0) CountUser(id, 1);  // No pod that we know of can give it back.
  }
}

GpuCount Hosts::GpusHeld(PodId pod, std::set<size_t>& counted) const {
  const Resident& resident = pods_[pod];
  const Host& host = hosts_[resident.host];
  if (resident.claims.empty()) return GpusOf(*resident.shape, &host.node);
  GpuCount count = GpusIn(resident.shape->requests, &host.node);
  for (const size_t claim : resident.claims) {
    if (!counted.insert(claim).second) continue;
    for (const size_t at : claims_[claim].devices) {
      const HostDevice& device = hosts_[claims_[claim].host].devices[at];
      count.Add(GpusInDevice(device.name.driver, device.attributes[device.name.driver + "/type"]));
    }
  }
  return count;
}

void Hosts::CountUser(size_t claim, int64_t sign) {
  HeldClaim& held = claims_[claim];
  held.users += sign;
  for (const size_t device : held.devices) hosts_[held.host].devices[device].taken = held.users > 0;
  if (sign > 0 && !held.shared_name.empty()) shared_claims_[held.shared_name] = claim;
}

void Hosts::SetBound(PodId pod, bool is_bound) {
  Resident& resident = pods_[pod];
  if (std::exchange(resident.is_bound, is_bound) == is_bound) return;
  Host& host = hosts_[resident.host];
  const int64_t sign = is_bound ? 1 : -1;
  for (const Ask& ask : RoomFor(resident.shape->requests, resources_)) {
    AddAt(host.requested, ask.resource, sign * ask.amount);
  }
  const Weight weight = WeightOf(*resident.shape);
  host.weight = {host.weight.cpu + sign * weight.cpu, host.weight.memory + sign * weight.memory};
  if (host.numa) CountNumaShare(resident.numa, sign, *host.numa);
  for (const size_t claim : resident.claims) CountUser(claim, sign);
  if (is_bound) {
    host.pods.push_back(pod);
    lowest_priority_ = std::min(lowest_priority_, resident.shape->priority);

    if (!resident.shape->spec->affinities.empty()) with_affinities_.insert(pod);
  } else {
    std::erase(host.pods, pod);
    with_affinities_.erase(pod);
    openings_.push_back(resident.host);
  }
}

}  // namespace gpuplan
