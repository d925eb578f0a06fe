#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/collections.h"
#include "base/time.h"
#include "model/labels.h"

// The parts of Kubernetes objects that the analyses read.
namespace gpuplan {

// Amounts by resource name: CPU in millicores, all else in whole units.
using Resources = NameMap<int64_t>;

inline int64_t Amount(const Resources& resources, std::string_view name) {
  const int64_t* amount = FindOrNull(resources, name);
  return amount != nullptr ? *amount : 0;
}

struct OwnerRef {
  std::string api_version;
  std::string kind;
  std::string name;

  [[nodiscard]] std::string KindAndName() const { return kind + "/" + name; }
};

// Whom to tell about a pod, and until when to leave it alone. Both may be on the pod, an owner or its
// namespace.
constexpr std::string_view kContactAnnotation = "gpuplan/contact";
constexpr std::string_view kKeepAnnotation = "gpuplan/keep-until";

// On the pods of Knative and KServe, which remove an idle replica unless a minimum keeps it.
inline constexpr std::array kScaleToZeroLabels = {"serving.knative.dev/revision",
                                                  "serving.kserve.io/inferenceservice"};

struct Metadata {
  std::string ns;
  std::string name;
  int64_t resource_version = 0;  // Decides between two copies of one object.
  Labels labels;
  Labels annotations;             // Only the two below.
  std::optional<OwnerRef> owner;  // The controller, else the first owner.
};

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
};

// One expression of a node selector term. `key` is "metadata.name" for a field match.
struct NodeRequirement {
  std::string key;
  std::string op;
  std::vector<std::string> values;
};

struct NodeConstraints {
  Labels selector;
  std::vector<std::vector<NodeRequirement>> affinity;  // One term must hold, in full.
  std::vector<Toleration> tolerations;
};

// A GPU that an annotation or a ResourceSlice names.
struct DeclaredGpu {
  std::string uuid;
  std::optional<int> index;
  std::string model;
  std::optional<double> memory_mib;
  int64_t replicas = 1;
  bool healthy = true;
  std::vector<std::string> slices;  // Their profiles.
};

// Totals for one mode of a node's GPUs, from a platform that does not show pods or single devices.
struct GpuTotals {
  std::string mode;  // GPU, MIG or VGPU.
  std::optional<int64_t> gpus;
  int64_t units = 0;
  std::optional<int64_t> allocated;
  std::optional<double> utilization;
  std::optional<double> memory_used_ratio;
  std::optional<double> memory_allocated_ratio;
  std::optional<double> memory_total_mib;
};

// A device that a pod was given, by UUID or else by index.
struct Grant {
  std::string uuid;
  std::optional<int> index;
  std::string profile;  // For a MIG slice of it.
  std::optional<double> memory_mib;
  std::optional<int> start;  // The slice's first memory slice.
};

// The part of a GPU that a Run:ai or KAI pod asks for, in place of a resource.
struct Fraction {
  std::optional<double> share;
  std::optional<double> memory_mib;
};

struct Node {
  Metadata meta;
  Resources capacity;
  Resources allocatable;
  std::vector<Taint> taints;
  std::string internal_ip;
  std::optional<bool> ready;  // Empty when the node reports no Ready condition.
  bool cordoned = false;
  std::optional<Time> created;
  std::vector<DeclaredGpu> declared;
  std::vector<GpuTotals> totals;
  std::vector<Grant> mig_placements;  // Run:ai says where each slice starts.
};

struct Pod {
  Metadata meta;
  std::string node;  // Empty until it is bound.
  std::string ip;
  Resources requests;           // As the scheduler counts them, init containers and overhead included.
  NodeConstraints constraints;  // Kept only while the pod is unbound.
  bool finished = false;
  bool has_claims = false;
  int32_t fill_order = 0;          // Where holders are guessed, pods take GPUs by this, then by name.
  bool runs_model_server = false;  // Such as vLLM, going by its images.
  bool rejected = false;           // The kubelet refused to admit it.
  std::optional<Time> started;
  std::vector<Grant> grants;
  std::optional<Fraction> fraction;
  std::vector<std::string> gpu_groups;  // Tie fractions to the pod that reserves their GPU.

  [[nodiscard]] bool IsBound() const { return !finished && !node.empty(); }
  [[nodiscard]] bool IsPending() const { return !finished && node.empty(); }
};

// Any object that may own pods: a ReplicaSet, a Deployment, a Job, a custom resource.
struct Workload {
  Metadata meta;
  std::string kind;
  // Set only by a source that shows workloads in place of pods.
  int64_t replicas = 0;
  Resources requests;
};

struct Autoscaler {
  Metadata meta;
  OwnerRef target;
  int64_t min_replicas = 1;
  int64_t max_replicas = 0;
  std::optional<int64_t> current_replicas;
};

struct ResourceQuota {
  Metadata meta;
  Resources hard;
  Resources used;
};

struct Namespace {
  Metadata meta;
};

// A GPU or MIG device of a DRA driver.
struct DraDevice {
  std::string name;
  std::string uuid;  // Empty for a MIG placement that is only possible.
  std::string parent_uuid;
  std::string model;
  std::string profile;
  std::optional<double> memory_mib;
};

struct ResourceSlice {
  Metadata meta;
  std::string node;
  std::string pool;
  int64_t generation = 0;
  std::vector<DraDevice> devices;
};

struct ClaimedDevice {
  std::string pool;
  std::string name;
};

struct ResourceClaim {
  Metadata meta;
  std::vector<ClaimedDevice> devices;  // Only GPUs.
  std::vector<std::string> pods;
};

struct Objects {
  std::vector<Node> nodes;
  std::vector<Pod> pods;
  std::vector<Workload> workloads;
  std::vector<Autoscaler> autoscalers;
  std::vector<ResourceQuota> quotas;
  std::vector<Namespace> namespaces;
  std::vector<ResourceSlice> slices;
  std::vector<ResourceClaim> claims;

  // The kinds that were listed. An empty list says "none"; no list says nothing.
  std::vector<std::string> listed;
  std::optional<Time> newest;  // The latest timestamp in any object.

  [[nodiscard]] bool Listed(std::string_view kind) const { return Has(listed, kind); }
  void MarkListed(std::string_view kind);
  void Merge(Objects other);
  // Sorts by namespace and name, and keeps the newest copy of each object.
  void Normalize();
};

// Binary search in a normalized list.
template <typename Object>
const Object* FindObject(const std::vector<Object>& objects, std::string_view ns, std::string_view name) {
  using Key = std::pair<std::string_view, std::string_view>;
  const auto key_of = [](const Object& object) { return Key(object.meta.ns, object.meta.name); };
  const auto found = std::ranges::lower_bound(objects, Key(ns, name), {}, key_of);
  return found != objects.end() && key_of(*found) == Key(ns, name) ? &*found : nullptr;
}

}  // namespace gpuplan
