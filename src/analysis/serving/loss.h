#pragma once

#include <vector>

#include "analysis/serving/request.h"
#include "analysis/serving/world.h"

namespace gpuplan::serving {

// Lost nodes are drained in every ramp. A lost cluster's traffic goes to the others that serve the same
// model.
Status ApplyLosses(const std::vector<Loss>& losses, World& world, std::vector<Note>& notes);

}  // namespace gpuplan::serving
