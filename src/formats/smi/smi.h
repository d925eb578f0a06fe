#pragma once

#include <string_view>
#include <vector>

#include "base/result.h"
#include "formats/metrics/raw_series.h"
#include "formats/skipped.h"

// nvidia-smi's outputs, as the series that nvidia_gpu_exporter would make of them. None names its machine.
namespace gpuplan {

using SmiSeries = Result<std::vector<RawSeries>>;

SmiSeries ReadSmiXml(std::string_view text);                           // -q -x
SmiSeries ReadSmiCsv(std::string_view text, SkippedRecords& skipped);  // --query-gpu=... --format=csv
SmiSeries ReadSmiList(std::string_view text);                          // -L
SmiSeries ReadSmiTopology(std::string_view text);                      // topo -m

// Whether a line is the first of that output.
bool IsSmiCsvHeader(std::string_view line);
bool IsSmiListLine(std::string_view line);
bool IsSmiTopologyHeader(std::string_view line);

}  // namespace gpuplan
