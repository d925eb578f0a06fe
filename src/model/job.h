#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "model/enum_names.h"
#include "model/metadata.h"
#include "model/pod_spec.h"
#include "model/statement.h"
#include "model/volcano.h"

namespace gpuplan {

constexpr std::string_view kHostnameLabel = "kubernetes.io/hostname";
constexpr std::string_view kQueueLabel = "kueue.x-k8s.io/queue-name";

enum class TopologyMode { kNone, kRequired, kPreferred, kUnconstrained };
constexpr auto NamesOf(TopologyMode) { return std::array{"none", "required", "preferred", "unconstrained"}; }

struct TopologyRequest {
  TopologyMode mode = TopologyMode::kNone;
  std::string level;  // A node label.

  bool operator==(const TopologyRequest&) const = default;
};

// Pods that are alike.
struct PodSet {
  std::string name;
  int64_t count = 1;
  std::optional<int64_t> min_count;
  Labels labels;
  SharedSpec spec;
  TopologyRequest topology;
};

// Something that changes a real scheduler's decisions, and that the twin does not follow.
enum class Feature {
  kAdmissionChecks,
  kAdmissionFairSharing,
  kBlockedAdmission,
  kExecutionTime,
  kTopologySlices,
  kPodSetGroups,
  kNodeReplacement,
  kElasticJobs,
  kDeviceQuota,
  kConcurrentAdmission,
};
constexpr auto NamesOf(Feature) {
  return std::array{"admission-checks", "admission-fair-sharing", "blocked-admission", "execution-time",
                    "topology-slices",  "pod-set-groups",         "node-replacement",  "elastic-jobs",
                    "device-quota",     "concurrent-admission"};
}

// Anything that makes pods, as its manifest describes it: a Job, a JobSet, a Deployment, a Pod.
struct Job {
  Metadata meta;
  std::string kind;
  std::vector<PodSet> pod_sets;
  std::optional<Time> created;
  bool finished = false;
  std::optional<Time> started;  // When it was let go. Its pods may have waited longer.
  std::optional<Time> ended;
  std::vector<Feature> features;
  std::optional<volcano::GroupSpec> group;  // The PodGroup that is made for it, if it is Volcano's.

  // Volcano's own kind is named Job too.
  [[nodiscard]] bool IsVcjob() const { return kind == "Job" && group && group->delays_pods; }
};

inline int64_t PodsIn(const Job& job) {
  int64_t count = 0;
  for (const PodSet& pods : job.pod_sets) count += pods.count;
  return count;
}

// A controller whose status shows fewer pods than it wants now.
struct ShortJob : Job {
  int64_t made = 0;
  bool suspended = false;
};

}  // namespace gpuplan
