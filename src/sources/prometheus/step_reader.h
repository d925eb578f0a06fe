#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "sources/prometheus/query_engine.h"

namespace gpuplan {

// A longer range can take gigabytes of the server's memory before it is refused.
constexpr std::chrono::hours kLongestQuery{24};

// How to ask for the steps of some series.
struct StepQuery {
  // From the name of a function, such as "max_over_time", and a range, such as "[5m]".
  std::function<std::string(std::string_view function, const std::string& range)> text;
  // Each costs a pass over the samples. Of the mean and the maximum, one stands in for the other.
  bool max = true;
  bool mean = false;
  bool samples = false;
};

using StepsByLabels = std::map<Labels, std::vector<Step>>;

// Runs range queries in pieces that the store will accept.
class StepReader {
 public:
  explicit StepReader(QueryEngine& engine) : engine_(engine) {}

  Result<StepsByLabels> Read(const StepQuery& query, const Range& range);

 private:
  tl::expected<StepsByLabels, QueryError> Ask(const StepQuery& query, const Range& range);
  Result<StepsByLabels> ReadWithin(const StepQuery& query, const Range& range, Duration& longest);

  QueryEngine& engine_;
};

}  // namespace gpuplan
