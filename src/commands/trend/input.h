#pragma once

#include <memory>

#include "commands/command.h"
#include "formats/table/series.h"

namespace gpuplan {

struct TrendInput {
  std::shared_ptr<const Fleet> fleet;  // Of a file or a query, it has only the clock.
  NamedLoad series;
  Time origin;
};

// From the file, else the query, else the request rate of the clusters.
Result<TrendInput> ReadTrendInput(const Request& request, Notes& notes);

}  // namespace gpuplan
