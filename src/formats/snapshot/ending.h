#pragma once

#include <string_view>

#include "base/result.h"
#include "model/snapshot.h"

namespace gpuplan::aicr {

Failure CutShort(std::string_view sign);

// YAML that is cut off is often still valid. But the collector sorts each section, so one that stops before
// a key that it always writes was cut.
Status CheckEnding(const Snapshot& snapshot, std::string_view last_section, bool ends_in_mid_line);

}  // namespace gpuplan::aicr
