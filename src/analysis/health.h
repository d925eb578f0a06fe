#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "model/finding.h"
#include "model/fleet.h"
#include "model/history.h"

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

// Of the selected GPUs. `past` may be empty: onsets are then unknown.
Health CheckHealth(const Cluster& cluster, const std::vector<const Gpu*>& gpus,
                   const std::vector<Stretch>& past, std::optional<Time> clock);

// Whether the history of a signal could date something that the latest readings show. History is costly.
bool NeedsDating(Signal signal, const Readings& latest);
inline constexpr std::array kDatedSignals = {Signal::kLastXid, Signal::kRowRemapFailure, Signal::kUtilization,
                                             Signal::kPowerWatts};

std::string SubjectOf(const Cluster& cluster, const Gpu& gpu);

}  // namespace gpuplan
