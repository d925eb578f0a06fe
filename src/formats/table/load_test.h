#pragma once

#include <string_view>
#include <vector>

#include "formats/skipped.h"
#include "model/load.h"

namespace gpuplan {

// A CSV file with a row for each load at which one replica was tested. Only the achieved rate is required.
Result<std::vector<OperatingPoint>> ReadLoadTest(std::string_view text, SkippedRecords& skipped);

}  // namespace gpuplan
