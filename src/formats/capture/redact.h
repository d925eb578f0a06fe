#pragma once

#include <string_view>

#include "model/capture.h"

namespace gpuplan {

// Replaces every name with an alias that sorts in the same place. Resource names, GPU models, well-known
// label keys and the names of system components stay. Nothing that maps aliases back is kept.
void Redact(Capture& capture, std::string_view team_label);

}  // namespace gpuplan
