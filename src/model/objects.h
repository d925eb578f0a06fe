#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/collections.h"
#include "base/time.h"
#include "model/autoscaler.h"
#include "model/kueue.h"
#include "model/metadata.h"
#include "model/pod_spec.h"
#include "model/scheduling.h"
#include "model/setup.h"

// The parts of Kubernetes objects that the analyses read.
namespace gpuplan {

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
  SharedSpec spec;              // Read only with Detail::kScheduling.
  bool finished = false;
  bool has_claims = false;
  int32_t fill_order = 0;          // Where holders are guessed, pods take GPUs by this, then by name.
  bool runs_model_server = false;  // Such as vLLM, going by its images.
  bool rejected = false;           // The kubelet refused to admit it.
  std::optional<Time> started;
  std::vector<Grant> grants;
  std::optional<Fraction> fraction;
  std::vector<std::string> gpu_groups;  // Tie fractions to the pod that reserves their GPU.

  // These are read only with Detail::kScheduling.
  bool failed = false;
  std::string uid;
  std::optional<Time> created;
  std::optional<Time> scheduled;
  std::optional<Time> ready_since;
  std::optional<Time> unready_since;
  bool has_restarted = false;
  bool is_leaving = false;
  std::string served_model;  // As its arguments name it.

  Statements statements;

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
  bool is_at_rest = false;  // It is known to want no pods: it has ended, or is scaled to zero.
  std::optional<RolloutStrategy> rollout;
  std::optional<int64_t> wanted_replicas;
};

struct ResourceQuota {
  Metadata meta;
  Resources hard;
  Resources used;
  std::vector<Requirement> scopes;  // The key is the scope's name.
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
  std::vector<Autoscaler> scaled_objects;  // KEDA's. Each also has an HPA, once KEDA has seen it.

  std::vector<ResourceQuota> quotas;
  std::vector<Namespace> namespaces;
  std::vector<ResourceSlice> slices;
  std::vector<ResourceClaim> claims;

  // These are read only with Detail::kScheduling.
  std::vector<Job> jobs;  // Only vcjobs, and those that name one of Kueue's queues.
  std::vector<PriorityClass> priority_classes;
  std::vector<LimitRange> limit_ranges;
  std::vector<RuntimeClass> runtime_classes;
  std::vector<DeviceClass> device_classes;
  std::vector<DeviceSlice> device_slices;
  std::vector<DeviceClaim> device_claims;
  std::vector<DeviceClaim> claim_templates;
  std::vector<NumaTopology> numa;
  std::vector<NodePool> node_pools;
  std::vector<NodeClaim> node_claims;
  std::vector<kueue::ClusterQueue> cluster_queues;
  std::vector<kueue::Cohort> cohorts;
  std::vector<kueue::LocalQueue> local_queues;
  std::vector<kueue::Flavor> flavors;
  std::vector<kueue::Topology> topologies;
  std::vector<PriorityClass> workload_classes;
  std::vector<kueue::Workload> kueue_workloads;
  std::vector<kueue::Config> kueue_configs;  // At most one.
  std::vector<kueue::Controller> kueue_controllers;
  std::vector<volcano::Queue> volcano_queues;
  std::vector<volcano::PodGroup> pod_groups;
  std::vector<volcano::HyperNode> hypernodes;
  std::vector<volcano::Config> volcano_configs;  // At most one.
  std::vector<VolumeClaim> volume_claims;
  std::vector<Volume> volumes;
  std::vector<ShortJob> short_jobs;
  std::vector<Job> job_runs;  // Work that ends, and that asks for devices.
  std::vector<Event> events;
  std::vector<KnownAlert> alert_rules;
  std::vector<SetupReading> setup;

  // The kinds that were listed. An empty list says "none"; no list says nothing.
  std::vector<std::string> listed;
  std::vector<std::string>
      withheld;                // Those that the account may not list, though it may have one namespace's.
  std::optional<Time> newest;  // The latest timestamp in any object.

  [[nodiscard]] bool Listed(std::string_view kind) const { return Has(listed, kind); }
  [[nodiscard]] bool HasVolcano() const { return !volcano_queues.empty() || !volcano_configs.empty(); }
  void MarkListed(std::string_view kind);
  void Merge(Objects other);
  // Sorts by namespace and name, and keeps the newest copy of each object.
  void Normalize();
};

// Lets the last pod use the spec of the one before it, if they are equal.
void ShareLastSpec(std::vector<Pod>& pods);

// Calls `visit(name, member)` for each list. The names are those of a capture's sections.
void ForEachListMember(auto visit) {
  visit("nodes", &Objects::nodes);
  visit("pods", &Objects::pods);
  visit("workloads", &Objects::workloads);
  visit("autoscalers", &Objects::autoscalers);
  visit("scaledObjects", &Objects::scaled_objects);
  visit("resourceQuotas", &Objects::quotas);
  visit("namespaces", &Objects::namespaces);
  visit("resourceSlices", &Objects::slices);
  visit("resourceClaims", &Objects::claims);
  visit("jobs", &Objects::jobs);
  visit("priorityClasses", &Objects::priority_classes);
  visit("limitRanges", &Objects::limit_ranges);
  visit("runtimeClasses", &Objects::runtime_classes);
  visit("deviceClasses", &Objects::device_classes);
  visit("deviceSlices", &Objects::device_slices);
  visit("deviceClaims", &Objects::device_claims);
  visit("claimTemplates", &Objects::claim_templates);
  visit("numaTopologies", &Objects::numa);
  visit("nodePools", &Objects::node_pools);
  visit("nodeClaims", &Objects::node_claims);
  visit("clusterQueues", &Objects::cluster_queues);
  visit("cohorts", &Objects::cohorts);
  visit("localQueues", &Objects::local_queues);
  visit("resourceFlavors", &Objects::flavors);
  visit("topologies", &Objects::topologies);
  visit("workloadPriorityClasses", &Objects::workload_classes);
  visit("kueueWorkloads", &Objects::kueue_workloads);
  visit("kueueConfigs", &Objects::kueue_configs);
  visit("kueueControllers", &Objects::kueue_controllers);
  visit("volcanoQueues", &Objects::volcano_queues);
  visit("podGroups", &Objects::pod_groups);
  visit("hyperNodes", &Objects::hypernodes);
  visit("volcanoConfigs", &Objects::volcano_configs);
  visit("volumeClaims", &Objects::volume_claims);
  visit("volumes", &Objects::volumes);
  visit("shortJobs", &Objects::short_jobs);
  visit("jobRuns", &Objects::job_runs);
  visit("events", &Objects::events);
  visit("alertRules", &Objects::alert_rules);
  visit("setup", &Objects::setup);
}

// Calls `visit(statement)` for each that any object has.
void ForEachStatement(Objects& objects, auto visit) {
  const auto in = [&](auto& list) {
    for (auto& object : list) std::ranges::for_each(object.statements, visit);
  };
  in(objects.pods);
  in(objects.kueue_workloads);
  in(objects.node_claims);
  for (Event& event : objects.events) visit(event.statement);
}

// How much of each object is read. What only the scheduler's twin needs costs time and memory.
enum class Detail { kHoldings, kScheduling };

}  // namespace gpuplan
