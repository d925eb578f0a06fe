#pragma once

#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "model/change.h"
#include "model/finding.h"
#include "sched/caveats.h"
#include "sched/twin_job.h"

namespace gpuplan {

struct JobName {
  std::string ns;
  std::string workload;  // Kind/name.

  [[nodiscard]] std::string Text() const { return ns + "/" + workload; }
  bool operator==(const JobName&) const = default;
};

// Where a job stands once the change has played out.
struct JobFate {
  JobName name;
  std::string queue;
  bool is_submitted = false;
  TwinJob::State state = TwinJob::State::kQueued;
  int64_t pods = 0;
  int64_t running_pods = 0;
  GpuCount size;
  bool borrows = false;
  std::optional<kueue::Admission> admission;
  NameMap<int64_t> nodes;  // Its pods on each.
  Reasons reasons;

  std::optional<bool> starts_at_limit;  // Once the pools have grown as far as they may.
  Reasons limit_reasons;
  NameMap<int64_t> new_nodes;  // By pool.
};

struct Evicted {
  JobName name;
  std::string queue;
  std::optional<JobName> by;
  Eviction loss;
  TwinJob::State state = TwinJob::State::kQueued;  // In the end.
};

// One resource of a ClusterQueue's flavor or of Volcano's Queue, or one key of a ResourceQuota.
struct QueueLimit {
  // A bound that only the nodes would set, where they were not read. It is above any other.
  static constexpr int64_t kUnknown = std::numeric_limits<int64_t>::max();

  struct Bounds {
    int64_t nominal = 0;
    int64_t guarantee = 0;  // What it gets at once, whatever the others hold.
    int64_t ceiling = 0;    // What it could get if they held nothing.

    bool operator==(const Bounds&) const = default;
  };
  struct Side {
    Bounds bounds;
    int64_t used = 0;
  };

  std::string kind;
  std::string queue;
  std::string flavor;
  std::string resource;
  std::optional<Side> before;  // Empty where it does not exist.
  std::optional<Side> after;

  [[nodiscard]] bool IsChanged() const { return !before || !after || before->bounds != after->bounds; }
  [[nodiscard]] bool IsOfGpus() const;
  [[nodiscard]] std::string Text(int64_t amount) const {
    return amount == kUnknown ? "?" : AmountText(resource, amount);
  }
};

struct PoolRoom {
  std::string name;
  bool is_configured = false;
  int64_t nodes = 0;
  int64_t gpus = 0;
  std::optional<int64_t> gpus_at_limit;  // Empty if there is no limit, or its nodes are of an unknown kind.
  Resources limits;
  int64_t new_nodes = 0;  // For the jobs that wait.
};

struct Simulation {
  std::string cluster;
  std::vector<Message> changes;
  std::vector<QueueLimit> limits;
  std::vector<JobFate> started;
  std::vector<Evicted> evicted;
  std::vector<JobFate> waiting;
  std::vector<PoolRoom> pools;
  std::vector<Finding> lasting;  // The same at any hour. They make the verdict.
  std::vector<Finding> passing;  // Of what happens to run now. None is above `watch`.
  std::vector<Caveat> caveats;

  [[nodiscard]] Eviction TotalLoss() const;
};

// What is missing from the objects, or in them and not modelled. `after` is the setup with the change.
std::vector<Caveat> CaveatsOfInputs(const Objects& live, const Objects& after, const Change& change);

// `pools` are those of the configuration.
Result<Simulation> Simulate(const Objects& live, const std::vector<NodePool>& pools, const Change& change,
                            std::optional<Time> now, Notes& notes);

}  // namespace gpuplan
