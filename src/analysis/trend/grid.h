#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "base/result.h"
#include "model/load.h"

namespace gpuplan {

constexpr Duration kLoadDay = std::chrono::hours(24);
constexpr size_t kDaysOfWeek = 7;

// The samples that fell into one step.
struct LoadStep {
  double mean = 0;
  double max = 0;
};

// Load in even steps, a whole number of which make a day.
struct LoadGrid {
  Time start;  // Of the first step.
  Duration step{};
  std::vector<std::optional<LoadStep>> steps;  // Empty where nothing was measured.

  // The step is the usual distance of the samples, rounded up. The grid ends at `origin`, by default with the
  // last sample. Samples that are negative or not finite count as gaps.
  static Result<LoadGrid> Of(const std::vector<LoadSample>& samples, std::optional<Time> origin = {});

  // At least one.
  [[nodiscard]] size_t StepsIn(Duration duration) const;
  [[nodiscard]] Duration LengthOf(size_t count) const { return step * static_cast<int64_t>(count); }
  [[nodiscard]] Time TimeOf(size_t index) const { return start + LengthOf(index); }
  [[nodiscard]] size_t Measured() const;
  // Of `count` steps from `first`; empty if none was measured.
  [[nodiscard]] std::optional<double> PeakOf(size_t first, size_t count) const;
  // The last `count` steps before `end`, or as many as there are.
  [[nodiscard]] LoadGrid Before(size_t end, size_t count) const;
};

}  // namespace gpuplan
