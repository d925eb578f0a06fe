#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/queues/scene.h"

namespace gpuplan {

// A statement, and the object that it is about.
struct Said {
  std::string object;  // Kind/name.
  Statement statement;
  int64_t count = 1;  // Of the objects that say the same.
  bool holds = true;  // It is of the present, and not of something that has passed.
  std::optional<JobName> preemptor;
};

// All that the cluster says of a job. What holds comes first, from the step that comes first in a pod's life.
// `pools` are the autoscaled ones that it needs nodes from.
std::vector<Said> TestimonyOn(const Party& party, const Scene& scene, const std::vector<std::string>& pools);

}  // namespace gpuplan
