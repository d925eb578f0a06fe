#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/waste/request.h"
#include "model/finding.h"
#include "sched/mig/geometry.h"

// How to divide a cluster's GPUs so that its present holders leave the most of them free.
namespace gpuplan::mig {

constexpr std::string_view kGpuResource = "nvidia.com/gpu";
constexpr std::string_view kProductLabel = "nvidia.com/gpu.product";
constexpr std::string_view kReplicasLabel = "nvidia.com/gpu.replicas";
constexpr std::string_view kMigConfigLabel = "nvidia.com/mig.config";
constexpr std::string_view kPluginConfigLabel = "nvidia.com/device-plugin.config";

struct PlanRequest {
  WasteRequest waste;
  std::optional<Sharing> strategy;  // For a cluster that offers no slices yet.
  bool time_slicing = true;
};

// Why a workload keeps its devices.
enum class Unchanged {
  kUnmeasured,
  kUnused,
  kKept,
  kReservesMemory,
  kMultiGpu,
  kDistributed,
  kNeedsItsDevice,
  kPending,
  kNode,
  kRefused,
  kNoGain,
};
constexpr auto NamesOf(Unchanged) {
  return std::array{"unmeasured",       "unused",  "kept", "reserves-memory", "multi-gpu", "distributed",
                    "needs-its-device", "pending", "node", "refused",         "no-gain"};
}

// Why a node is not drained. Up to kUnclear it gets no pods either.
enum class Spared {
  kUnavailable,
  kFaulty,
  kShared,
  kOtherStack,
  kOtherProfile,
  kUnclear,
  kLosesWork,
  kKept,
  kCannotReturn,
  kAwaited,
  kUnusedSlices,
};
constexpr auto NamesOf(Spared) {
  return std::array{"unavailable", "faulty", "shared",        "other-stack", "other-profile", "unclear",
                    "loses-work",  "kept",   "cannot-return", "awaited",     "unused-slices"};
}

struct SparedNode {
  std::string name;
  std::string model;
  Spared why = Spared::kUnavailable;
  std::string pod;  // namespace/name, if one is the cause.
};

struct UnchangedWorkload {
  std::string ns;
  std::string workload;
  int64_t pods = 0;
  Unchanged why = Unchanged::kUnmeasured;
};

struct CutGpu {
  std::vector<std::pair<std::string, int>> slices;  // The profile and first memory slice of each.

  bool operator==(const CutGpu&) const = default;
};

struct Drain {
  const Node* node = nullptr;
  std::string model;
  Sharing sharing = Sharing::kMixed;
  int64_t gpus = 0;
  std::vector<CutGpu> cut;  // Under MIG, from GPU 0 on. The rest are whole.
  int64_t replicas = 1;
  Resources offered;                   // Afterwards.
  Labels labels;                       // Those that GPU Feature Discovery will then set.
  bool is_recut = true;                // Otherwise it is drained only to make room.
  std::vector<std::string> bare_pods;  // As namespace/name. A drain refuses a pod without an owner.
};

struct Resize {
  std::string ns;
  std::string workload;
  std::string team;
  std::string model;
  std::vector<const Pod*> pods;
  std::string from_size;  // Empty for a whole GPU.
  std::string size;
  std::string from_resource;
  std::string resource;
  Labels selector;  // To add to its nodeSelector.
  double peak_memory_mib = 0;
  double peak_activity = 0;  // Of its present device.
  // The first drain that gives it a device. Empty if it takes only devices that are offered now.
  std::optional<size_t> after_drain;
};

// A GPU pod that is made again.
struct Restart {
  const Pod* pod = nullptr;
  std::string workload;
  std::string node;
  std::string resource;
  std::optional<size_t> resize;
  bool loses_work = false;
};

struct Changes {
  std::vector<Drain> drains;
  std::vector<Resize> resizes;
  std::vector<Restart> restarts;
};

// The nodes of one model that the plan could use.
struct ModelResult {
  std::string model;
  Sharing sharing = Sharing::kMixed;
  int64_t gpus = 0;
  int64_t free_before = 0;  // Whole, and held by no one.
  int64_t free_after = 0;
  int64_t drains = 0;
  int64_t gap = 0;  // Another plan might free up to this many more.
  bool is_best = false;
  std::optional<double> saving_per_month = 0;

  [[nodiscard]] int64_t Freed() const { return free_after - free_before; }
};

// By the name of a MIG configuration, the number of slices of each profile on every GPU.
using UniformConfigs = NameMap<NameMap<int64_t>>;

// Points into the cluster that it was made from.
struct ClusterPlan {
  std::string cluster;
  Changes changes;
  std::vector<ModelResult> models;
  std::vector<UnchangedWorkload> unchanged;
  std::vector<SparedNode> spared;
  std::optional<Sharing> new_strategy;  // Set if the device plugin's has to change.
  UniformConfigs standard_configs;
  std::vector<Finding> findings;
  std::vector<Note> notes;
  bool judged = false;  // There was something to go by.
};

ClusterPlan PlanSharing(const ClusterView& view, const PlanRequest& request);

}  // namespace gpuplan::mig
