#pragma once

#include <string>
#include <vector>

#include "base/result.h"
#include "formats/json/view.h"
#include "formats/metrics/raw_series.h"

// Replies of Prometheus's HTTP API.
namespace gpuplan {

bool IsApiReply(JsonView document);
bool IsApiSeries(JsonView item);

// One element of `data.result`, from a vector or a matrix.
Result<RawSeries> DecodeApiSeries(JsonView item);

// The reply's warnings, which may mean that data is missing. An error if the query failed.
Result<std::vector<std::string>> CheckApiReply(JsonView document);

}  // namespace gpuplan
