#pragma once

#include <string>
#include <vector>

#include "formats/metrics/raw_series.h"
#include "model/history.h"
#include "model/scheduling.h"

namespace gpuplan {

struct QueryError {
  Error error;
  bool too_large = false;  // A shorter range may work.
  bool rejected = false;   // The store works, and would not run this query.
};

// Something that runs PromQL.
class QueryEngine {
 public:
  using Answer = tl::expected<std::vector<RawSeries>, QueryError>;

  virtual ~QueryEngine() = default;

  virtual Answer Query(const std::string& query, Time at) = 0;
  // One point at the end of each step of the range.
  virtual Answer QueryRange(const std::string& query, const Range& range) = 0;

  virtual std::vector<KnownAlert> AlertRules() { return {}; }

  [[nodiscard]] virtual std::string Name() const = 0;
  virtual std::vector<std::string> TakeWarnings() { return {}; }
};

}  // namespace gpuplan
