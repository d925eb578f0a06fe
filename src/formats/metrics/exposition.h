#pragma once

#include <functional>

#include "formats/metrics/raw_series.h"
#include "formats/skipped.h"
#include "formats/text/byte_source.h"

namespace gpuplan {

// Reads Prometheus's text format or OpenMetrics, and calls `visit` with each sample as a series of one point.
Status ReadExposition(ByteSource& text, SkippedRecords& skipped, const std::function<void(RawSeries)>& visit);

// A sample's value, which may be spelled NaN, +Inf or -Inf.
std::optional<double> ParseSampleValue(std::string_view text);

}  // namespace gpuplan
