#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/waste/request.h"

// For how long devices that are quiet now have been quiet.
namespace gpuplan {

// One device, on behalf of one pod.
struct Spell {
  std::string gpu;  // Its key in the history.
  std::optional<int> slice;
  PodName pod;
  std::optional<Time> started;
  bool exclusive = false;    // Another pod's label on it is a change of holder.
  bool own_figures = false;  // The exporter tells its sharers apart.

  Time since;
  bool or_longer = false;  // The history ends there, and not the quiet.
  std::vector<std::string> metrics;
};

struct SpellEvidence {
  bool has_history = false;
  std::optional<Duration> sparse;  // Set if samples are usually further apart than a spell allows.
  NameMap<Time> last_active;       // By GPU, as far back as was read.
};

// Sets the second half of each spell.
Result<SpellEvidence> FollowSpells(std::vector<Spell>& spells, const ClusterView& view,
                                   const WasteRequest& request);

}  // namespace gpuplan
