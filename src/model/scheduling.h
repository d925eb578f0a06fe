#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/job.h"

// The objects, besides nodes and pods, that decide whether and where a pod runs.
namespace gpuplan {

// Kubernetes's, or Kueue's WorkloadPriorityClass.
struct PriorityClass {
  Metadata meta;
  int64_t value = 0;
  bool is_default = false;
  bool never_preempts = false;
};

struct LimitRange {
  Metadata meta;
  Container defaults;
  Resources least;  // For each container.
  Resources most;
  Resources most_in_pod;
};

struct RuntimeClass {
  Metadata meta;
  Resources overhead;
  NodeConstraints nodes;
};

// The tests of equality in a CEL expression. A device's driver is its attribute "driver".
struct DeviceSelector : LabelSelector {
  bool has_other_tests = false;
};

struct DeviceClass {
  Metadata meta;
  DeviceSelector selector;
};

struct OfferedDevice {
  std::string name;
  Labels attributes;  // By DOMAIN/NAME.
};

// A ResourceSlice of any driver.
struct DeviceSlice {
  Metadata meta;
  std::string node;
  std::string driver;
  std::string pool;
  int64_t generation = 0;
  std::vector<OfferedDevice> devices;
  bool overlaps = false;  // Its devices are shared, or are alternative ways to cut up one.
};

struct DeviceRequest {
  std::string device_class;
  std::optional<int64_t> count;  // Empty for all that the node has.
  DeviceSelector selector;
};

struct DeviceName {
  std::string driver;
  std::string pool;
  std::string name;

  auto operator<=>(const DeviceName&) const = default;
};

// A ResourceClaim of any driver, or a template for one.
struct DeviceClaim {
  Metadata meta;
  std::vector<DeviceRequest> requests;
  std::vector<DeviceName> allocated;
  std::vector<std::string> pods;
};

enum class NumaPolicy { kNone, kBestEffort, kRestricted, kSingleNode };
constexpr auto NamesOf(NumaPolicy) {
  return std::array{"none", "best-effort", "restricted", "single-numa-node"};
}

struct NumaZone {
  Resources allocatable;
  Resources available;
};

// A NodeResourceTopology, named after its node.
struct NumaTopology {
  Metadata meta;
  NumaPolicy policy = NumaPolicy::kNone;
  bool pod_scope = false;
  std::vector<NumaZone> zones;
};

constexpr std::string_view kNodePoolLabel = "karpenter.sh/nodepool";

// Nodes that an autoscaler can add to: Karpenter's NodePool, or a pool of the configuration.
struct NodePool {
  Metadata meta;
  Labels members;  // The labels that its nodes are known by.
  Labels labels;
  std::vector<Taint> taints;
  std::vector<Requirement> requirements;
  Resources limits;  // On the sum of its nodes' capacities. "nodes" counts them.
  Resources used;
  Resources node_allocatable;  // Of a new node, if the configuration says.
  int64_t weight = 0;
  bool grows = true;
  bool is_configured = false;  // Then a new node is like those that it has.
};

// A node that Karpenter has asked the cloud for.
struct NodeClaim {
  Metadata meta;
  std::string node;  // Empty until it has registered.
  Resources capacity;
  Resources allocatable;
  std::vector<Taint> taints;
  bool initialized = false;
  bool leaving = false;
  Statements statements;
};

struct VolumeClaim {
  Metadata meta;
  std::string volume;  // Empty until it is bound.
};

struct Volume {
  Metadata meta;
  NodeConstraints nodes;  // From which it can be reached.
};

struct KnownAlert {
  Metadata meta;
  bool finds_idle_gpus = false;
};

}  // namespace gpuplan
