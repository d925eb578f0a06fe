#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "analysis/waste/hours.h"
#include "model/history.h"

// Divides one step of one node among holders and uses. Amounts are in GPUs for the whole step: half a GPU for
// half the step is 0.25.
namespace gpuplan {

// In the order in which pods that no series names are taken to hold them, so that idle time is never
// overstated.
enum class Activity { kBusy, kUnmeasured, kQuiet, kFaulty };

// Like devices of a node: its slices of one profile, or all the others.
struct Stock {
  std::string profile;      // Empty for those that are not offered under a profile's name.
  double device_share = 1;  // Of a GPU.
  double replicas = 1;
};

// Some of a device's time, as telemetry saw it.
struct Slot {
  double gpus = 0;
  Activity activity = Activity::kUnmeasured;
  std::string_view model;
  const Stock* stock = nullptr;  // Null if telemetry does not show what it was.
  const PodName* pod = nullptr;  // The one that its series names.
  bool looks_unheld = false;     // Even with no pods to go by.
};

// A pod that was on the node, on devices that only a series could name.
struct Claim {
  const PodName* pod = nullptr;
  const Stock* stock = nullptr;
  double units = 0;
  double presence = 0;  // The share of the step.
};

struct NodeStep {
  std::vector<Slot> slots;  // They add up to the node's GPUs.
  std::vector<Claim> claims;
  bool claims_are_all = false;
  double unhealthy = 0;    // By the node's own count.
  double unavailable = 0;  // The share of the step.
  bool stranded = false;
};

struct Allotment {
  Bearer party = Bearer::kHolder;
  const PodName* pod = nullptr;
  Use use = Use::kUnknown;
  std::string_view model;
  double gpus = 0;
  bool pooled = false;  // Several pods share the figure, since no series tells their devices apart.
};

// The allotments add up to the slots.
std::vector<Allotment> Allot(NodeStep step);

}  // namespace gpuplan
