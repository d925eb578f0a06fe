#pragma once

#include <string>
#include <vector>

#include "analysis/quota/quota_report.h"
#include "analysis/serving/report.h"
#include "analysis/waste/idle.h"

namespace gpuplan::status {

// Idle holders end, or a node returns to service, and what then happens in the twin.
struct Relief {
  serving::Release release;
  std::vector<JobName> holders;  // Empty for a node.
  std::vector<JobName> starts;   // The longest wait first.
  std::vector<JobName> evicts;   // To make room for those.
  serving::Gain gain;

  [[nodiscard]] bool HasEffect() const { return !starts.empty() || !gain.shifts.empty(); }
};

struct Candidates {
  std::vector<const IdleHolder*> holders;  // The dearest first.
  std::vector<std::string> nodes;
};

// Tries each on its own, then the fewest holders that together start a job which none starts alone. A large
// cluster allows fewer tries. The gains are left to the forecast.
std::vector<Relief> TryReliefs(const Scene& scene, const std::vector<WaitingJob>& waiting,
                               const Candidates& candidates, Notes& notes);

}  // namespace gpuplan::status
