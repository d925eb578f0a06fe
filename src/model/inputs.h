#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/history.h"
#include "model/message.h"
#include "model/objects.h"

namespace gpuplan {

// All that was read about one cluster, from whichever source.
struct ClusterInputs {
  std::string name;
  Objects objects;
  Readings latest;
  std::map<Signal, std::vector<Series>> past;
};

struct Inputs {
  std::vector<ClusterInputs> clusters;  // Those that could be read.
  std::vector<Note> notes;
  std::optional<Time> clock;  // Empty when no input carries a time.
  bool is_demo = false;
};

}  // namespace gpuplan
