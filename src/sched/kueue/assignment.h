#pragma once

#include <span>
#include <vector>

#include "sched/kueue/obstacle.h"
#include "sched/kueue/victims.h"

namespace gpuplan::kueue {

// The flavors that a workload would get, and what it would take to get them.
struct Assignment {
  enum class Mode { kNoFit, kPreempt, kFit };

  Mode mode = Mode::kFit;
  int level = 0;  // Of borrowing.
  Holding holding;
  std::vector<Slot> lacking;
  Victims victims;
  std::vector<ScanStop> stops;
  std::vector<Obstacle> obstacles;

  [[nodiscard]] bool CanGoAhead() const { return mode == Mode::kFit || !victims.empty(); }
  [[nodiscard]] bool NeedsSeats() const;
};

// Which flavors a search looks at.
struct Scan {
  std::span<const ScanStop> resume;
  const Holding* held_to = nullptr;
};

// At full size if that fits or finds victims, else at the largest size that does.
Assignment Assign(const Entry& entry, const Scan& scan, Board& board);

}  // namespace gpuplan::kueue
