#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/waste/holdings.h"

namespace gpuplan {

enum class Verdict {
  kIdle,
  kPartlyIdle,    // Some of each pod's devices are past the rule, and others are not.
  kStandby,       // Idle, and a serving replica at its minimum.
  kKept,          // Idle, and annotated to be left alone.
  kContradicted,  // Its activity says idle, and its power says otherwise.
};

// The pods of one workload that have one verdict. The figures are of their idle devices.
struct IdleHolder {
  Verdict verdict = Verdict::kIdle;
  std::string cluster;
  std::string ns;
  std::string workload;
  std::string team;
  std::string contact;
  std::vector<std::string> pods;
  int64_t pods_in_workload = 0;
  std::vector<HeldDevice> devices;
  double gpus = 0;       // In physical GPUs, so a slice or a share is a fraction.
  double held_gpus = 0;  // By these pods, idle or not.
  Duration idle_for{};   // The shortest of its devices'.
  bool or_longer = false;
  std::optional<double> cost_per_month = 0;
  std::vector<std::string> metrics;  // Those that agree.
  std::optional<double> watts;       // The highest mean of its GPUs.
  std::optional<Time> keep_until;
  std::optional<int64_t> min_replicas;
  int64_t waiting_pods = 0;               // For the pools that it holds.
  std::optional<Message> cpu_saturation;  // What its CPU is doing, if that may be why.
};

// A GPU that draws more than this is working, whatever its activity reads. Empty if its limit is unknown.
std::optional<double> WorkingWatts(const Gpu& gpu);

struct IdleHolders {
  std::vector<IdleHolder> holders;
  bool judged = true;  // False if some holder is quiet now, and there is no history to say for how long.
};

Result<IdleHolders> FindIdleHolders(const std::vector<Holding>& holdings, const ClusterView& view,
                                    const WasteRequest& request, Notes& notes);

}  // namespace gpuplan
