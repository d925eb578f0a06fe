#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "formats/skipped.h"
#include "model/load.h"

namespace gpuplan {

struct NamedLoad {
  std::string name;
  std::string unit;
  std::vector<LoadSample> samples;  // In order of time, one for each.
};

// From a CSV file with a column for each series, or a row for each series and time. The `wanted` series are
// added up, and "*" is all. With none, it is the one named "value", else the first.
Result<NamedLoad> ReadLoadSeries(std::string_view text, const std::vector<std::string>& wanted,
                                 SkippedRecords& skipped, Notes& notes);

}  // namespace gpuplan
