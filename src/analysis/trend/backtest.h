#pragma once

#include <array>
#include <optional>
#include <vector>

#include "analysis/trend/grid.h"
#include "model/enum_names.h"

// How forecasts from past moments of a series compare with what followed them.
namespace gpuplan {

// Ours, and the naive ones: the last value, the last day, the last week, and each step's median over 7 days.
enum class LoadMethod { kTrend, kLast, kDaily, kWeekly, kMedian };
constexpr auto NamesOf(LoadMethod) { return std::array{"trend", "last", "daily", "weekly", "median"}; }

struct LoadMethodScore {
  LoadMethod method = LoadMethod::kTrend;
  std::optional<double> peak_error;  // Summed errors over summed actual peaks; empty if those are all 0.
  std::optional<double> mase;        // Empty if the days never differed.
  double too_low = 0;                // The share of the peaks that were above the forecast.
};

struct LoadBacktest {
  Duration horizon{};  // Shorter than the one asked for, if the history does not allow that.
  size_t origins = 0;
  Duration tested{};                    // From the first origin to the end.
  std::vector<LoadMethodScore> scores;  // Ours first. All are over the same origins.
  double coverage = 0;                  // The share of the peaks that stayed within the bound.
  std::optional<double> bound_ratio;    // Summed bounds over summed actual peaks.
};

// Empty if no forecast can be followed to its end.
std::optional<LoadBacktest> BacktestLoad(const LoadGrid& history, Duration horizon);

}  // namespace gpuplan
