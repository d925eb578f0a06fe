#include "analysis/trend/growth.h"

#include <algorithm>
#include <cmath>

#include "analysis/trend/analogues.h"
#include "base/numbers.h"

namespace gpuplan {
namespace {

constexpr size_t kGrowthDays = 14;
constexpr size_t kFewestGrowthSlopes = 4;
constexpr double kAgreeingSlopes = 0.85;
// A line is not followed further than this from the present level, up or down.
constexpr double kMostLevelRatio = 4;

// The newest first. A day of which a tenth is missing has none, since its mean depends on which part.
std::vector<std::optional<double>> DailyLoadMeans(const LoadGrid& history) {
  const size_t per_day = history.StepsIn(kLoadDay);
  std::vector<std::optional<double>> means(std::min(kGrowthDays, history.steps.size() / per_day));
  for (size_t day = 0; day < means.size(); ++day) {
    Mean mean;
    size_t missing = 0;
    for (const auto& step : std::span(history.steps).last((day + 1) * per_day).first(per_day)) {
      if (step) mean.Add(step->mean);
      missing += step ? 0 : 1;
    }
    if (missing * 10 < per_day) means[day] = mean.Value();
  }
  return means;
}

// From each day to the one `apart` days later.
std::vector<double> DailyLoadSlopes(const std::vector<std::optional<double>>& means, size_t apart) {
  std::vector<double> slopes;
  slopes.reserve(means.size());
  for (size_t day = 0; day + apart < means.size(); ++day) {
    if (means[day] && means[day + apart]) {
      slopes.push_back((*means[day] - *means[day + apart]) / static_cast<double>(apart));
    }
  }
  return slopes;
}

}  // namespace

// Changes from week to week see past weekends, and the median change from day to day sees past a single jump.
// The lesser of the two counts.
LoadGrowth LoadGrowth::Of(const LoadGrid& history) {
  const std::vector<std::optional<double>> means = DailyLoadMeans(history);
  std::vector<double> daily = DailyLoadSlopes(means, 1);
  std::vector<double> weekly = DailyLoadSlopes(means, kDaysOfWeek);
  std::vector<double>& witnesses = weekly.size() >= kFewestGrowthSlopes ? weekly : daily;
  if (witnesses.size() < kFewestGrowthSlopes) return {};
  const double by_day = MedianLoad(daily).value_or(0);
  const auto agreeing = std::ranges::count_if(witnesses, [&](double each) { return each * by_day > 0; });
  if (ShareOf(agreeing, witnesses.size()) < kAgreeingSlopes) return {};
  const double slope = std::ranges::min(by_day, MedianLoad(witnesses).value_or(0), {},
                                        [](double each) { return std::abs(each); });

  std::vector<double> levels;
  levels.reserve(means.size());
  for (size_t day = 0; day < std::min(means.size(), kDaysOfWeek); ++day) {
    if (means[day]) levels.push_back(*means[day] + slope * (static_cast<double>(day) + 0.5));
  }
  return {ShareOf(slope, MedianLoad(levels).value_or(0)).value_or(0)};
}

double LoadGrowth::LevelAt(Duration from_end) const {
  return std::clamp(1 + per_day * ToSeconds(from_end) / ToSeconds(kLoadDay), 1 / kMostLevelRatio,
                    kMostLevelRatio);
}

LoadGrid LoadGrowth::Remove(LoadGrid history) const {
  for (size_t i = 0; per_day != 0 && i < history.steps.size(); ++i) {
    const double level = LevelAt(-history.LengthOf(history.steps.size() - i));
    if (std::optional<LoadStep>& step = history.steps[i]) step = {step->mean / level, step->max / level};
  }
  return history;
}

}  // namespace gpuplan
