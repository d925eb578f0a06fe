#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sched/placement/placer.h"
#include "sched/volcano/membership.h"

namespace gpuplan {

// Pods that belong together, as the twin follows them.
struct TwinJob {
  enum class State {
    kQueued,    // Kueue has not admitted it.
    kAdmitted,  // Nothing more can be said without the nodes.
    kPending,   // Its pods are refused, or have no nodes.
    kPartial,
    kRunning,
    kGone,  // It was evicted, and no controller makes it again.
  };

  // Pods that it lacks. The API server has taken some, and they wait for nodes.
  struct Lack {
    Batch waiting;
    int64_t uncreated = 0;
  };

  std::string ns;
  std::string kind;
  std::string name;
  std::optional<kueue::Workload> workload;
  size_t entry = 0;                          // Its workload's, in the admitter.
  std::optional<volcano::Membership> group;  // If Volcano schedules it. It is then never kQueued.
  bool is_gang = false;
  bool is_bare = false;      // A pod that no controller makes again.
  bool runs_unseen = false;  // The cluster has admitted it, and its pods were not read.
  bool is_podless = false;   // A PodGroup whose pods are yet to be made, by a controller that was not read.
  bool is_submitted = false;
  bool is_held = false;               // Its pods are not even made, for the reasons below.
  std::optional<Time> pending_since;  // When its first pod that waits was created.
  std::optional<Time> since;          // When the cluster admitted it.

  std::vector<const Pod*> read;  // The cluster's own pods, as it was adopted.
  std::vector<PodId> pods;

  std::vector<Lack> lacks;
  Reasons reasons;  // Why it lacks them.
  int borrow_level = 0;
  bool numa_trap = false;
  std::vector<Growth::Launch> launches;

  [[nodiscard]] int64_t Lacking() const {
    int64_t count = 0;
    for (const Lack& lack : lacks) count += lack.waiting.count + lack.uncreated;
    return count;
  }
};
constexpr auto NamesOf(TwinJob::State) {
  return std::array{"queued", "admitted", "pending", "partial", "running", "gone"};
}

inline bool IsWaiting(TwinJob::State state) {
  using enum TwinJob::State;
  return state == kQueued || state == kPending || state == kPartial;
}

// Running work that was stopped. The hours are since its pods started, and empty if that is not known.
struct Eviction {
  size_t job = 0;
  EvictionCause cause = EvictionCause::kInQueue;
  std::optional<size_t> by;
  int64_t pods = 0;
  GpuCount held;
  std::optional<double> gpu_hours = 0;
  std::optional<double> slice_hours = 0;
};

}  // namespace gpuplan
