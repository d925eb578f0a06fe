#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/job.h"

// Kueue's objects, the same for v1beta1 and v1beta2. An enum's names are those of v1beta2.
namespace gpuplan::kueue {

struct Quota {
  std::string resource;
  int64_t nominal = 0;
  std::optional<int64_t> borrowing_limit;
  std::optional<int64_t> lending_limit;
};

struct FlavorQuotas {
  std::string flavor;
  std::vector<Quota> quotas;
};

struct ResourceGroup {
  std::vector<std::string> covered;
  std::vector<FlavorQuotas> flavors;  // In the order of search.
};

enum class Strategy { kBestEffortFifo, kStrictFifo };
constexpr auto NamesOf(Strategy) { return std::array{"BestEffortFIFO", "StrictFIFO"}; }

enum class Search { kMayStop, kTryNextFlavor };
constexpr auto NamesOf(Search) { return std::array{"MayStopSearch", "TryNextFlavor"}; }

enum class Preference { kBorrowing, kPreemption };
constexpr auto NamesOf(Preference) {
  return std::array{"BorrowingOverPreemption", "PreemptionOverBorrowing"};
}

// Whom a workload may preempt.
enum class Policy { kNever, kLowerPriority, kLowerOrNewerEqualPriority, kAny };
constexpr auto NamesOf(Policy) {
  return std::array{"Never", "LowerPriority", "LowerOrNewerEqualPriority", "Any"};
}

enum class Stop { kNone, kHold, kHoldAndDrain };
constexpr auto NamesOf(Stop) { return std::array{"None", "Hold", "HoldAndDrain"}; }

// What a ClusterQueue and a Cohort have in common.
struct QuotaHolder {
  Metadata meta;
  std::string parent;  // A cohort.
  std::vector<ResourceGroup> groups;
  double weight = 1;
};

struct Cohort : QuotaHolder {};

struct ClusterQueue : QuotaHolder {
  std::optional<LabelSelector> namespaces;
  Strategy strategy = Strategy::kBestEffortFifo;
  Search when_can_borrow = Search::kMayStop;
  Search when_can_preempt = Search::kTryNextFlavor;
  Preference preference = Preference::kBorrowing;
  Policy within_queue = Policy::kNever;
  Policy reclaim = Policy::kNever;
  Policy while_borrowing = Policy::kNever;
  std::optional<int64_t> max_priority_threshold;
  Stop stop = Stop::kNone;
  std::vector<Feature> features;
};

struct LocalQueue {
  Metadata meta;
  std::string cluster_queue;
  Stop stop = Stop::kNone;
};

struct Flavor {
  Metadata meta;
  Labels node_labels;
  std::vector<Taint> taints;
  std::vector<Toleration> tolerations;
  std::string topology;
};

struct Topology {
  Metadata meta;
  std::vector<std::string> levels;  // Node labels, the widest first.
};

struct Domain {
  std::vector<std::string> values;  // One for each level of its assignment.
  int64_t count = 0;
};

struct FlavorUse {
  std::string resource;
  std::string flavor;
  int64_t amount = 0;
};

struct PodSetAssignment {
  std::string name;
  int64_t count = 0;
  std::vector<FlavorUse> uses;
  std::vector<std::string> levels;  // Empty unless it is placed by topology.
  std::vector<Domain> domains;
};

struct Admission {
  std::string cluster_queue;
  std::vector<PodSetAssignment> pod_sets;
};

struct Workload : Job {
  std::string uid;  // Breaks ties.
  std::string queue;
  std::optional<int64_t> priority;
  std::string priority_class;
  bool active = true;
  std::optional<Admission> admission;
  std::vector<int64_t> finished_pods;  // By pod set. They have given their quota back.
  bool awaits_checks = false;
  bool evicted = false;  // It holds its quota until its pods are gone.
  std::optional<Time> reserved;
  std::optional<Time> requeued;  // By an eviction that sends it to the back of the queue.
  Statements statements;
};

enum class ShareRule { kFinalShare, kInitialShare };
constexpr auto NamesOf(ShareRule) {
  return std::array{"LessThanOrEqualToFinalShare", "LessThanInitialShare"};
}

// Charges a request to other resources.
struct Transformation {
  std::string input;
  bool replaces = false;
  std::string multiply_by;
  Resources outputs;  // Thousandths of each, for one unit of the input.
};

// The controller's settings.
struct Config {
  Metadata meta;
  bool fair_sharing = false;
  std::vector<ShareRule> share_rules;  // Empty for both.
  std::vector<std::string> excluded_prefixes;
  std::vector<Transformation> transformations;
  bool ignores_undeclared = false;
  bool manages_every_job = false;
  std::optional<LabelSelector> managed_namespaces;  // Empty for all but the system's.
  std::vector<std::string> gates;                   // NAME=true or NAME=false.
  std::vector<Feature> features;
};

// A pod that runs Kueue.
struct Controller {
  Metadata meta;
  std::string version;  // Its image's tag.
  std::vector<std::string> gates;
};

}  // namespace gpuplan::kueue
