#pragma once

#include <string>
#include <vector>

#include "sched/replay/machine.h"

namespace gpuplan::replay {

// The free GPUs of a node that a typical pod of the trace could not use, as Weng et al. define it in "Beware
// of Fragmentation" (USENIX ATC 2023). Memory is not looked at.
class Fragments {
 public:
  Fragments(const Trace& trace, const std::vector<std::string>& models);

  // In thousandths of a GPU.
  [[nodiscard]] double Of(const Machine& machine) const { return After(machine, {}, kFreshGpu); }
  // Once it has taken this pod too.
  [[nodiscard]] double After(const Machine& machine, const Ask& ask, int gpu) const;

 private:
  // The typical pods that ask for the same GPUs.
  struct Size {
    int64_t share = 0;
    int64_t gpus = 0;
    std::vector<int64_t> cpus;        // Rising.
    std::vector<int64_t> pods = {0};  // For each count of those, the pods that ask for no more.
  };

  std::vector<std::vector<Size>> sizes_;  // By model.
  int64_t typical_pods_ = 0;
};

}  // namespace gpuplan::replay
