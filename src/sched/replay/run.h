#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/objects.h"
#include "sched/replay/policy.h"

// Plays a trace from its first job to its last, event by event.
namespace gpuplan::replay {

// Who may hold how many GPUs.
struct Regime {
  enum class Kind { kNone, kStatic, kKueue, kVolcano };

  std::string name;
  Kind kind = Kind::kNone;
  StaticQuotas quotas;
  Objects setup;
  // A job that names no queue goes straight to the nodes, as in a cluster. Otherwise its tenant's queue takes
  // it.
  bool is_opt_in = false;

  [[nodiscard]] bool IsBypassedBy(const Origin& origin) const { return is_opt_in && origin.queue.empty(); }
};
constexpr auto NamesOf(Regime::Kind) { return std::array{"none", "static", "kueue", "volcano"}; }

struct JobFate {
  enum class End {
    kNotAdmitted,  // No queue takes it, or its quota is too small.
    kNoRoom,       // The nodes that it may use are none, or would not hold it even if they were empty.
    kFinished,
  };

  End end = End::kNotAdmitted;
  Duration wait{};  // All of its time but the run that finished.
  Duration lost{};  // In runs that were preempted.
  int32_t preemptions = 0;
  int32_t racks = 0;  // That its pods were in, if it took several nodes and their racks are known.
};

// GPUs over time, as the mean of each step.
struct Timeline {
  struct Step {
    double held = 0;
    double waiting = 0;
    double fragmented = 0;
  };

  Time start;
  Duration step{};
  std::vector<Step> steps;
};

struct Played {
  std::vector<JobFate> fates;  // By job.
  Interval span;               // From the first submission to the last event.
  Timeline timeline;
  // Over the span.
  double held_gpu_seconds = 0;
  double fragmented_gpu_seconds = 0;
  double partial_gpu_seconds = 0;  // Held by jobs that could not run without their other pods.
  int64_t deadlocks = 0;
  NameMap<int64_t> peaks;  // By tenant, in thousandths.
  int64_t peak = 0;
};

// The jobs must be in order of submission, and cut into pods. With no nodes, only the quotas hold jobs back.
Played Play(const Trace& trace, std::span<const TraceNode> nodes, const Regime& regime, Policy policy);

}  // namespace gpuplan::replay
