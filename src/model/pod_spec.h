#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/labels.h"
#include "model/resources.h"

// What a pod asks of the scheduler.
namespace gpuplan {

struct Taint {
  std::string key;
  std::string value;
  std::string effect;
};

struct Toleration {
  std::string key;
  std::string value;
  std::string effect;
  bool any_value = false;

  bool operator==(const Toleration&) const = default;
};

// One expression of a selector. `key` is "metadata.name" for a match on a node's name.
struct Requirement {
  std::string key;
  std::string op;
  std::vector<std::string> values;

  bool operator==(const Requirement&) const = default;
};

// With no requirement it selects everything. Where it is optional, an absent one selects nothing.
struct LabelSelector {
  std::vector<Requirement> requirements;

  bool operator==(const LabelSelector&) const = default;
};

struct NodeConstraints {
  Labels selector;
  std::vector<std::vector<Requirement>> affinity;  // One term must hold, in full.
  std::vector<Toleration> tolerations;

  bool operator==(const NodeConstraints&) const = default;
};

struct NodePreference {
  int64_t weight = 0;
  std::vector<Requirement> term;

  bool operator==(const NodePreference&) const = default;
};

// The pods that an affinity term or a spread constraint is about.
struct PeerSelector {
  std::optional<LabelSelector> labels;
  std::vector<std::string> same_keys;  // Labels on which a peer equals the pod itself.
  std::vector<std::string> other_keys;
  std::vector<std::string> namespaces;  // With neither of these two, the pod's own.
  std::optional<LabelSelector> namespace_labels;
  std::string topology_key;

  bool operator==(const PeerSelector&) const = default;
};

struct PodAffinity {
  PeerSelector peers;
  bool anti = false;
  std::optional<int64_t> weight;  // Empty if it is required.

  bool operator==(const PodAffinity&) const = default;
};

struct SpreadConstraint {
  PeerSelector peers;
  int64_t max_skew = 1;
  int64_t min_domains = 1;
  bool required = true;
  bool honors_affinity = true;
  bool honors_taints = false;

  bool operator==(const SpreadConstraint&) const = default;
};

struct HostPort {
  std::string protocol;
  std::string ip;  // Empty for every address.
  int64_t port = 0;

  bool operator==(const HostPort&) const = default;
};

// Names a ResourceClaim, or else a template for one of the pod's own.
struct PodClaim {
  std::string claim;
  std::string claim_template;

  bool operator==(const PodClaim&) const = default;
};

struct Container {
  Resources requests;
  Resources limits;
  bool is_init = false;
  bool is_sidecar = false;  // An init container that keeps running.

  // A limit stands in for a request that is missing.
  [[nodiscard]] Resources Requests() const;
  bool operator==(const Container&) const = default;
};

struct PodSpec {
  std::vector<Container> containers;  // The init containers first.
  Container whole;                    // Pod-level resources, which override the containers' sums.
  Resources overhead;
  NodeConstraints nodes;
  std::vector<NodePreference> preferences;
  std::vector<PodAffinity> affinities;
  std::vector<SpreadConstraint> spread;
  std::vector<HostPort> ports;
  std::vector<PodClaim> claims;
  std::vector<std::string> volume_claims;
  std::optional<int64_t> priority;
  std::string priority_class;
  std::string runtime_class;
  std::string scheduler;  // Empty for the default one.
  std::string node_name;  // Only in a manifest that skips the scheduler.
  std::string pod_group;  // Of a gang scheduler.
  std::string kueue_workload;
  std::string volcano_queue;
  bool is_unevictable = false;  // By Volcano.
  bool never_preempts = false;
  bool gated = false;         // By something other than Kueue.
  bool is_anonymous = false;  // It is another tenant's, so its selectors are never quoted.
  bool has_deadline = false;
  bool has_volume_claims = false;  // Those, or ephemeral ones.

  // As the scheduler counts them: the peak over the pod's life, and the overhead.
  [[nodiscard]] Resources Requests() const;
  [[nodiscard]] Resources Limits() const;
  bool operator==(const PodSpec&) const = default;
};

// The pods of one controller are alike, so they share one.
using SharedSpec = std::shared_ptr<const PodSpec>;

}  // namespace gpuplan
