#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "model/cluster_view.h"
#include "model/finding.h"

namespace gpuplan {

// A hang is a GPU that is this busy for this long, and draws no more than IdleWatts.
constexpr double kFullyBusy = 0.99;
constexpr std::chrono::minutes kShortestHang{10};
std::optional<double> IdleWatts(const Gpu& gpu);

// When a trouble began, to within a step of the history.
struct Onset {
  Time time;
  bool or_earlier = false;  // It was there when the history begins.
};

// The faults and hangs of one workload, or of one node where no pod holds the GPUs.
struct Incident {
  std::string cluster;
  std::string ns;
  std::string workload;
  std::string team;
  int64_t faulty_gpus = 0;
  int64_t hung_gpus = 0;
  std::vector<std::string> nodes;  // Those with a faulty or hung GPU.
  std::optional<Onset> first_seen;
  std::optional<double> gpu_hours_lost;  // Empty unless every GPU's onset is known.
  std::string odd_node;                  // The one node of the workload that differs from the others.
};

struct Health {
  std::vector<Finding> findings;
  std::vector<Incident> incidents;  // The most GPUs first.
};

// The health of every GPU of a cluster, from which that of any selection is quickly taken.
class ClusterHealth {
 public:
  // `past` may be empty: onsets are then unknown.
  ClusterHealth(const Cluster& cluster, const std::vector<Stretch>& past, std::optional<Time> clock);

  // `gpus` are in the cluster's order.
  [[nodiscard]] Health Of(const std::vector<const Gpu*>& gpus) const;

 private:
  const Cluster* cluster_;
  std::vector<std::pair<const Gpu*, Finding>> findings_;
  std::vector<const Gpu*> stale_;
  std::vector<std::pair<std::vector<const Gpu*>, Incident>> incidents_;  // With their faulty or hung GPUs.
};

struct FleetHealth {
  FleetHealth(const std::vector<ClusterView>& views, std::optional<Time> clock);

  std::vector<ClusterHealth> clusters;
};

// Whether the history of a signal could date something that the latest readings show. History is costly.
bool NeedsDating(Signal signal, const Readings& latest);
inline constexpr std::array kDatedSignals = {Signal::kLastXid, Signal::kRowRemapFailure, Signal::kUtilization,
                                             Signal::kPowerWatts};

std::string SubjectOf(const Cluster& cluster, const Gpu& gpu);

}  // namespace gpuplan
