#include "analysis/waste/frozen.h"

#include <algorithm>

#include "fleet/observed.h"

namespace gpuplan {

NameMap<std::set<Time>> FrozenSteps(const std::vector<Series>& energy, size_t fewest) {
  NameMap<std::vector<Step>> counters;
  for (const Series& series : energy) {
    std::vector<Step>& steps = counters[GpuKey(series.subject)];
    steps = HighestOf(steps, series.steps);
  }
  NameMap<std::set<Time>> frozen;
  for (const auto& [gpu, steps] : counters) {
    for (auto first = steps.begin(); first != steps.end();) {
      const auto last =
          std::find_if(first, steps.end(), [&](const Step& step) { return step.max != first->max; });
      // A counter that is always 0 is one that the GPU does not support.
      const bool is_frozen = static_cast<size_t>(last - first) >= fewest && first->max > 0;
      for (; first != last; ++first) {
        if (is_frozen) frozen[gpu].insert(first->end);
      }
    }
  }
  return frozen;
}

}  // namespace gpuplan
