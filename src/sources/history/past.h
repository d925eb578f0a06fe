#pragma once

#include <vector>

#include "model/inputs.h"
#include "sources/options.h"

namespace gpuplan {

// What cannot be read is a note.
std::vector<Stretch> ReadPast(History& history, const ClusterInputs& inputs,
                              const std::vector<PastNeed>& needs, Time clock, Notes& notes);

}  // namespace gpuplan
