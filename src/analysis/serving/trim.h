#pragma once

#include "analysis/serving/trials.h"

namespace gpuplan::serving {

// Takes out of a plan whatever it serves the same services without, nodes first, while ramps can be afforded.
Moves Trimmed(Moves moves, Trials& trials);

}  // namespace gpuplan::serving
