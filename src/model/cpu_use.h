#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/steps.h"

namespace gpuplan {

// Where CPU time was spent. Empty means that the source did not say.
struct CpuOrigin {
  std::string workload;
  std::string ns;
  std::string pod;
  std::string container;
  std::string node;
  std::string process;

  auto operator<=>(const CpuOrigin&) const = default;
};

// What a store measured over a window. Cores are means over all of it, so that pods that replaced one another
// add up.
struct CpuUse {
  CpuOrigin origin;
  double cores = 0;
  std::optional<double> request_cores;
  std::optional<double> limit_cores;
  std::optional<double> periods;  // Of the kernel's bandwidth control, in which it ran.
  std::optional<double> throttled_periods;
  std::optional<double> pressure;  // The share of the time in which a task of it waited for a core.
};

struct CpuStretch {
  Range range;
  std::vector<CpuUse> series;
};

}  // namespace gpuplan
