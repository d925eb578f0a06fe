#pragma once

#include <array>
#include <vector>

#include "model/message.h"
#include "model/statement.h"

namespace gpuplan {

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
  kPreempt,
  kReclaim,
};
// The first four are spelled as in Kueue's condition. The last two are Volcano's actions.
constexpr auto NamesOf(EvictionCause) {
  return std::array{"InClusterQueue",
                    "InCohortReclamation",
                    "InCohortFairSharing",
                    "InCohortReclaimWhileBorrowing",
                    "QueueStopped",
                    "Deactivated",
                    "PodPriority",
                    "NodeDrained",
                    "Preempt",
                    "Reclaim"};
}

}  // namespace gpuplan
