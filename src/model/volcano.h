#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "model/metadata.h"
#include "model/pod_spec.h"

// Volcano's objects, and the settings of its scheduler.
namespace gpuplan::volcano {

constexpr std::string_view kSchedulerName = "volcano";
constexpr std::string_view kDefaultQueue = "default";
constexpr std::string_view kRootQueue = "root";
constexpr std::string_view kTaskLabel = "volcano.sh/task-spec";
constexpr std::string_view kPartitionLabel = "volcano.sh/partition-id";

enum class QueueState { kOpen, kClosing, kClosed, kUnknown };
constexpr auto NamesOf(QueueState) { return std::array{"Open", "Closing", "Closed", "Unknown"}; }

struct Queue {
  Metadata meta;
  std::string parent;  // Empty for the root, and for its children.
  int64_t weight = 1;
  int64_t priority = 0;
  Resources guarantee;
  Resources deserved;
  Resources capability;  // What it leaves out is unlimited.
  bool reclaimable = true;
  std::optional<QueueState> state;  // A manifest has none.
  std::optional<Time> created;

  [[nodiscard]] bool IsOpen() const { return state.value_or(QueueState::kOpen) == QueueState::kOpen; }
};

// How close together pods must be: a networkTopology.
struct Nearness {
  bool is_hard = true;
  std::optional<int64_t> tier;
  std::string tier_name;
};

// Cuts the pods that it selects into subgroups, one for each value of the keys.
struct SubGroupPolicy {
  LabelSelector pods;
  std::vector<std::string> keys;
  int64_t size = 1;
  int64_t min_groups = 0;
  std::optional<Nearness> nearness;
};

struct TaskMinimum {
  std::string task;
  int64_t count = 0;
};

// What a PodGroup asks for.
struct GroupSpec {
  std::string queue{kDefaultQueue};
  std::optional<int64_t> min_member;  // Empty for all its pods.
  std::optional<int64_t> priority;    // In place of that of its class.
  std::string priority_class;
  std::vector<TaskMinimum> min_tasks;
  std::optional<Resources> min_resources;
  bool sums_resources = true;  // If none are stated, its controller adds up those of `min_member` pods.
  bool delays_pods = true;     // Its controller makes none until it is enqueued.
  std::optional<Nearness> nearness;
  std::vector<SubGroupPolicy> subgroups;
};

enum class Phase { kPending, kInqueue, kRunning, kUnknown, kCompleted };
constexpr auto NamesOf(Phase) { return std::array{"Pending", "Inqueue", "Running", "Unknown", "Completed"}; }

struct PodGroup {
  Metadata meta;
  GroupSpec spec;
  Phase phase = Phase::kPending;
  std::optional<Time> created;
};

struct HyperNode {
  Metadata meta;
  int64_t tier = 0;  // Lower is closer.
  std::string tier_name;
  std::vector<std::string> children;
  std::vector<std::string> nodes;
  std::vector<std::string> node_patterns;
  std::vector<LabelSelector> node_selectors;
};

// Those that the regular expression finds a match in. Empty if it is not understood, or is too costly.
std::optional<std::vector<std::string>> NamesMatching(std::string_view pattern,
                                                      const std::vector<std::string>& names);

enum class Action { kEnqueue, kAllocate, kBackfill, kPreempt, kReclaim };
constexpr auto NamesOf(Action) { return std::array{"enqueue", "allocate", "backfill", "preempt", "reclaim"}; }

enum class PluginName {
  kPriority,
  kGang,
  kConformance,
  kOvercommit,
  kDrf,
  kPredicates,
  kProportion,
  kCapacity,
  kNodeOrder,
  kBinpack,
  kNetworkTopology
};
constexpr auto NamesOf(PluginName) {
  return std::array{"priority",
                    "gang",
                    "conformance",
                    "overcommit",
                    "drf",
                    "predicates",
                    "proportion",
                    "capacity",
                    "nodeorder",
                    "binpack",
                    "network-topology-aware"};
}

// A question that plugins answer, by the key that switches it off.
enum class Hook {
  kJobOrder,
  kTaskOrder,
  kQueueOrder,
  kNodeOrder,
  kJobEnqueued,
  kJobReady,
  kJobStarving,
  kPreemptable,
  kReclaimable
};
constexpr auto NamesOf(Hook) {
  return std::array{"enableJobOrder",    "enableTaskOrder",   "enableQueueOrder",
                    "enableNodeOrder",   "enableJobEnqueued", "enableJobReady",
                    "enableJobStarving", "enablePreemptable", "enableReclaimable"};
}

struct Plugin {
  PluginName name = PluginName::kPriority;
  int64_t tier = 0;
  std::vector<Hook> off;

  [[nodiscard]] bool Answers(Hook hook) const { return !Has(off, hook); }
};

struct Config {
  Metadata meta;  // Empty, so that one replaces another.
  std::vector<Action> actions;
  std::vector<Plugin> plugins;  // In order.
  bool has_hierarchy = false;
  double overcommit_factor = 1.2;
  int64_t least_requested_weight = 1;
  int64_t most_requested_weight = 0;
  int64_t balanced_weight = 1;
  int64_t binpack_weight = 1;
  Resources binpack_weights = {{"cpu", 1}, {"memory", 1}};
  Resources hypernode_weights = {{"cpu", 1}, {"memory", 1}};
  std::vector<std::string> unmodelled;  // Actions, plugins and switches.

  [[nodiscard]] bool Runs(Action action) const { return Has(actions, action); }
  [[nodiscard]] bool Uses(PluginName name) const;
  [[nodiscard]] bool Asks(PluginName name, Hook hook) const;
};

// What the scheduler runs when it is given no configuration.
Config StockConfig();

// Two figures of queues in an order that Volcano's webhook refuses.
struct Disorder {
  std::string resource;
  std::string_view lower_field;  // It should be at most the upper one.
  int64_t lower = 0;
  std::string_view upper_field;
  int64_t upper = 0;
};
// The first break of guarantee <= deserved <= capability.
std::optional<Disorder> DisorderIn(const Queue& queue);
// The first way in which those just below it have more than it has.
std::optional<Disorder> DisorderBelow(const Queue& parent, const std::vector<Queue>& queues);

}  // namespace gpuplan::volcano
