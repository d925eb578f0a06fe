#pragma once

#include <vector>

#include "analysis/simulate/simulation.h"
#include "sched/twin.h"

namespace gpuplan {

QueueLimit::Bounds BoundsOf(const kueue::Queue& queue, kueue::Slot slot);

// Every quota before and after a change. The bounds come from one twin and the use from another, since a
// queue that is deleted lingers until its workloads end.
class LimitTable {
 public:
  using Side = std::optional<QueueLimit::Side> QueueLimit::*;

  void ReadBounds(const Twin& before, const Twin& after);
  void ReadUse(const Twin& twin, Side side);
  [[nodiscard]] std::vector<QueueLimit> Rows() const;

 private:
  void ReadBounds(const Twin& twin, Side side);

  std::vector<std::string> of_volcano_;  // The resources that its queues are listed with, on both sides.
  std::map<std::array<std::string, 4>, QueueLimit> rows_;
};

// A finding for each queue that gets less, and for each that then uses more than it may.
void FindLoweredLimits(Simulation& simulation);

// Queues that admitted work before the change, or are new, and do not after it.
std::vector<Finding> FindBrokenQueues(const Twin& before, const Twin& after);

}  // namespace gpuplan
