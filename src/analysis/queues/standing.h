#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/queues/outlook.h"
#include "analysis/queues/testimony.h"

namespace gpuplan {

// Where a job stands, from the cluster's word and the twin's together.
struct Standing {
  enum class State { kNew, kWaiting, kStarting, kRunning, kFinished };

  State state = State::kWaiting;
  std::optional<bool> starts;
  std::optional<Blocker> blocker;
  Message summary;
  std::vector<Said> said;
  Outlook twin;
  bool disagree = false;    // Then the cluster's word stands.
  bool twin_knows = false;  // It has the blocker, so it can try remedies.

  std::string queue;
  bool is_volcanos = false;
  int64_t pods = 0;
  int64_t placed_pods = 0;
  GpuCount size;
  std::string resource;  // The GPU resource that it asks for.
  std::optional<Duration> waited;
};
constexpr auto NamesOf(Standing::State) {
  return std::array{"new", "waiting", "starting", "running", "finished"};
}

// Whether it has anything that is not running yet. It costs little.
bool MayBeWaiting(const Party& party, const Scene& scene);

Standing StandingOf(const Party& party, const Scene& scene, const Outlooks& outlooks);

}  // namespace gpuplan
