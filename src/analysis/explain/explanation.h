#pragma once

#include <optional>
#include <vector>

#include "analysis/explain/remedies.h"
#include "analysis/explain/waits.h"
#include "analysis/queues/alone.h"
#include "analysis/queues/rivals.h"

namespace gpuplan {

// It points into the cluster's objects.
struct Explanation {
  std::string cluster;
  JobName name;
  Standing standing;
  PlaceInLine line;
  std::vector<Rival> in_the_way;
  int64_t others_ahead = 0;  // Jobs of anonymous namespaces, which the lists leave out.
  int64_t others_in_the_way = 0;
  LoneFit alone;
  Waits waits;
  std::vector<Remedy> remedies;
  std::vector<Caveat> caveats;
  std::vector<Finding> findings;
};

Explanation ExplainJob(const Party& party, const Scene& scene, Notes& notes);

}  // namespace gpuplan
