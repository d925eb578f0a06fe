#pragma once

#include <deque>
#include <limits>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "sched/names.h"
#include "sched/placement/devices.h"
#include "sched/placement/numa.h"

namespace gpuplan {

using HostId = size_t;
using PodId = size_t;

// CPU and memory as the scheduler's scores count them: a container that states none is taken to use a little.
struct Weight {
  int64_t cpu = 0;
  int64_t memory = 0;
};
Weight WeightOf(const PodShape& shape);

struct Host {
  Node node;  // Its taints include those that a cordon or a failed Ready condition would bring.
  std::vector<int64_t> allocatable;  // By resource.
  std::vector<int64_t> requested;
  Weight weight;
  std::vector<PodId> pods;
  std::vector<HostDevice> devices;
  std::optional<NumaTopology> numa;

  [[nodiscard]] int64_t Allocatable(Id resource) const {
    return resource < allocatable.size() ? allocatable[resource] : 0;
  }
  [[nodiscard]] int64_t Requested(Id resource) const {
    return resource < requested.size() ? requested[resource] : 0;
  }
  [[nodiscard]] int64_t Free(Id resource) const { return Allocatable(resource) - Requested(resource); }
};

// A pod that is on a node, or was.
struct Resident {
  SharedShape shape;
  HostId host = 0;
  size_t job = 0;
  std::optional<Time> started;
  bool is_real = false;         // It runs in the cluster, so stopping it loses work.
  const Pod* object = nullptr;  // If it was read.
  bool is_bound = false;
  NumaShare numa;
  std::vector<size_t> claims;
};

// The nodes, and the pods on them.
class Hosts {
 public:
  // Adds it, or replaces the one of its name and keeps the pods.
  HostId Put(Node node);
  // It must be empty.
  void DropLast();
  // Adds the devices and NUMA zones of the nodes that have none yet.
  void Equip(const Objects& objects);

  // Takes its devices and NUMA zones too, so it must fit.
  PodId Bind(Resident resident);
  // A pod that runs already. What it has is in the objects: see AdoptClaims.
  PodId Adopt(Resident resident);
  void AdoptClaims(const std::vector<DeviceClaim>& claims, const NameMap<PodId>& pods_by_name);
  // Takes it off its node, or puts it back just as it was.
  void SetBound(PodId pod, bool is_bound);
  // It must be off its node.
  void ForgetLastPod() { pods_.pop_back(); }

  // The claims that a pod on this host would have to have allocated. Empty if one that it shares is
  // elsewhere.
  [[nodiscard]] std::optional<std::vector<const ClaimNeed*>> ClaimsToAllocate(const PodShape& shape,
                                                                              HostId host) const;

  // Its requests, and the devices of those of its claims that are not yet in `counted`.
  [[nodiscard]] GpuCount GpusHeld(PodId pod, std::set<size_t>& counted) const;

  [[nodiscard]] size_t Size() const { return hosts_.size(); }
  [[nodiscard]] const Host& operator[](HostId host) const { return hosts_[host]; }
  [[nodiscard]] const HostId* Find(std::string_view name) const { return FindOrNull(by_name_, name); }
  [[nodiscard]] const Resident& PodAt(PodId pod) const { return pods_[pod]; }
  [[nodiscard]] const std::set<PodId>& PodsWithAffinities() const { return with_affinities_; }
  // A log of the hosts that were added or changed, or that a pod left.
  [[nodiscard]] const std::vector<HostId>& Openings() const { return openings_; }
  // Of any pod that was ever bound.
  [[nodiscard]] int64_t LowestPriority() const { return lowest_priority_; }
  [[nodiscard]] int64_t Free(HostId host, std::string_view resource) const {
    const Id* id = resources_.Find(resource);
    return id != nullptr ? hosts_[host].Free(*id) : 0;
  }
  NameTable& ResourceNames() { return resources_; }
  [[nodiscard]] const NameTable& ResourceNames() const { return resources_; }

 private:
  struct HeldClaim {
    std::string shared_name;
    HostId host = 0;
    std::vector<size_t> devices;
    int64_t users = 0;
  };

  void CountUser(size_t claim, int64_t sign);
  [[nodiscard]] const size_t* SharedClaim(const std::string& name) const;

  NameTable resources_;
  std::deque<Host> hosts_;
  NameMap<HostId> by_name_;
  std::deque<Resident> pods_;
  std::set<PodId> with_affinities_;
  std::vector<HostId> openings_;
  int64_t lowest_priority_ = std::numeric_limits<int64_t>::max();
  std::vector<HeldClaim> claims_;
  NameMap<size_t> shared_claims_;
  std::map<HostId, NumaTopology> unclaimed_numa_;
};

}  // namespace gpuplan
