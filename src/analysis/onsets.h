#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "analysis/health.h"

namespace gpuplan {

// Each GPU's history, merged over its slices and holders.
class Onsets {
 public:
  explicit Onsets(const std::vector<Stretch>& past);

  [[nodiscard]] bool Knows(Signal signal, const Gpu& gpu) const;
  [[nodiscard]] Duration StepLength(Signal signal) const;

  // The end of the first step of the unbroken run, up to the end of the history, in which `holds` is true.
  [[nodiscard]] std::optional<Onset> RunOf(Signal signal, const Gpu& gpu,
                                           const std::function<bool(const Step&)>& holds) const;

  // The last hardware XID in the history that no reading of 0 followed.
  [[nodiscard]] std::optional<int> HardwareXidSinceClear(const Gpu& gpu) const;

 private:
  struct Track {
    Range range;
    std::map<std::string_view, std::map<Time, Step>> gpus;  // By UUID.
  };
  std::map<Signal, Track> tracks_;
};

}  // namespace gpuplan
