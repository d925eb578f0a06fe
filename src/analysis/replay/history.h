#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/cluster_view.h"
#include "model/trace.h"

// The jobs that a cluster has run. Each is submitted when its Workload or Job was created, never its pods:
// Kueue and Volcano make those only once it may start.
namespace gpuplan::replay {

// From Workloads, else from the jobs themselves, else from kube-state-metrics. `nodes` tell which models a
// job could use.
Trace HistoryOf(const ClusterView& view, const std::vector<TraceNode>& nodes, const Interval& window,
                std::string_view team_label, Notes& notes);

// A Job, or the JobSet or the like that made several, as kube-state-metrics recorded it.
struct RecordedJob {
  std::string ns;
  std::string workload;  // Kind/name.
  std::string team;
  Time submit;
  Time start;
  Duration duration{};
  std::vector<int64_t> pods;  // The GPUs of each that ran at its peak.
  bool is_running = false;
  bool has_rough_end = false;  // A pod was deleted before it was seen to complete.
};

struct RecordedJobs {
  std::vector<RecordedJob> jobs;
  std::vector<std::pair<std::string, std::string>>
      undated;  // Namespaces and workloads of no known submit time.
};

Result<RecordedJobs> ReadRecordedJobs(const ClusterView& view, std::string_view resource,
                                      const Interval& window, std::string_view team_label);

}  // namespace gpuplan::replay
