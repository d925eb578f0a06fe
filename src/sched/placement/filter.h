#pragma once

#include <optional>
#include <span>
#include <vector>

#include "sched/placement/neighbours.h"

namespace gpuplan {

// Why a node will not take a pod, in the order in which that is checked.
enum class NodeRefusal : uint8_t {
  kUnschedulable,
  kSelector,
  kTaint,
  kPort,
  kResource,
  kVolume,
  kSpread,
  kNoCompany,
  kRivals,
  kDevices,
  kNuma
};

// By host, once it has been asked. They do not depend on the pods that are there.
using NodeChecks = std::vector<std::optional<std::optional<NodeRefusal>>>;

// kube-scheduler's filters and the kubelet's NUMA check, for one pod.
class Filter {
 public:
  Filter(const PodShape& pod, Hosts& hosts, const Objects& objects);

  [[nodiscard]] std::optional<NodeRefusal> Check(HostId id) const;
  // Those that no eviction overcomes. The scheduler does not preempt for devices, and knows nothing of NUMA.
  [[nodiscard]] bool RefusesForGood(HostId host) const { return CheckNode(host) || CheckHardware(host); }
  // By its selector and tolerations.
  [[nodiscard]] std::optional<NodeRefusal> CheckNode(HostId host) const;
  // Pods with the same selector and tolerations can share those answers. `checks` must outlive it.
  void ShareNodeChecks(NodeChecks& checks) { node_checks_ = &checks; }
  [[nodiscard]] bool LacksRoom(const Host& host) const;
  // Why none of these hosts takes it.
  [[nodiscard]] Reasons Explain(std::span<const HostId> candidates) const;

  const PodShape& shape;
  Neighbours neighbours;

 private:
  [[nodiscard]] std::optional<NodeRefusal> CheckHardware(HostId id) const;
  [[nodiscard]] Arguments ArgumentsOf(NodeRefusal refusal, std::span<const HostId> hosts) const;
  // Null if it reaches them all.
  [[nodiscard]] const PodShape::BoundVolume* VolumeOutOfReach(const Node& node) const;
  [[nodiscard]] bool ClashesOnPort(const Host& host) const;
  [[nodiscard]] Reason ExplainShortage(std::span<const HostId> short_hosts) const;

  const Hosts& hosts_;
  const NameTable& resources_;
  Asks room_;
  mutable NodeChecks own_checks_;
  NodeChecks* node_checks_ = nullptr;  // Shared ones, in their place.
};

}  // namespace gpuplan
