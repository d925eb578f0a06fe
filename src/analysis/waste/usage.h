#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/waste/holdings.h"
#include "analysis/waste/past_objects.h"

namespace gpuplan {

// The most that any one pod of a workload used, added up over the pod's devices.
struct Usage {
  std::vector<const Holding*> pods;  // As they are now. All have the same number and kind of devices.
  double peak_memory_mib = 0;
  double peak_activity = 0;  // In devices.
  Duration measured{};       // With both figures.
  Interval span{Time::max(), Time::min()};
};

// Follows the workloads that hold devices of their own now, through the periods of a window.
class UsageTracker {
 public:
  explicit UsageTracker(const std::vector<Holding>& holdings);

  void Observe(const Period& period, const PastObjects& objects);
  [[nodiscard]] std::vector<Usage> All() const;

 private:
  Usage* NamedLike(const PodName& pod);

  std::map<std::pair<std::string, std::string>, Usage> workloads_;
};

}  // namespace gpuplan
