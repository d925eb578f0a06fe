#pragma once

#include <array>
#include <vector>

#include "model/message.h"

namespace gpuplan {

enum class Blocker {
  kQuota,
  kQueueOrder,
  kAdmissionCheck,
  kCapacity,
  kFragmentation,
  kTopology,
  kAffinity,
  kConfiguration,
  kUnknown,
};
constexpr auto NamesOf(Blocker) {
  return std::array{"quota",    "queue-order", "admission-check", "capacity", "fragmentation",
                    "topology", "affinity",    "configuration",   "unknown"};
}

// Why something does not start. Of several, the first is the one nearest to being overcome.
struct Reason {
  Blocker blocker = Blocker::kUnknown;
  Message message;
};
using Reasons = std::vector<Reason>;

enum class EvictionCause {
  kInQueue,
  kReclamation,
  kFairSharing,
  kReclaimWhileBorrowing,
  kQueueStopped,
  kDeactivated,
  kPodPriority,
  kNodeDrained,
};
// The first four are spelled as in Kueue's condition.
constexpr auto NamesOf(EvictionCause) {
  return std::array{
      "InClusterQueue", "InCohortReclamation", "InCohortFairSharing", "InCohortReclaimWhileBorrowing",
      "QueueStopped",   "Deactivated",         "PodPriority",         "NodeDrained"};
}

}  // namespace gpuplan
