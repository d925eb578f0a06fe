#pragma once

#include "analysis/serving/trials.h"

namespace gpuplan::serving {

// Takes out of a plan whatever each service does as well without, nodes first, while ramps can be afforded.
Moves Trimmed(Moves moves, const World& world, Trials& trials);

}  // namespace gpuplan::serving
