#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/inputs.h"

namespace gpuplan {

// A note of the run that made a capture, already in words.
struct CapturedNote {
  std::string cluster;
  bool is_gap = false;
  std::string text;
};

// Inputs that were saved for use offline.
struct Capture {
  std::optional<Time> clock;
  bool is_demo = false;
  bool redacted = false;
  std::vector<ClusterInputs> clusters;
  std::vector<CapturedNote> notes;
};

}  // namespace gpuplan
