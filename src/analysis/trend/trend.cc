#include "analysis/trend/trend.h"

#include <algorithm>
#include <cmath>

#include "analysis/trend/blend.h"
#include "analysis/trend/growth.h"

namespace gpuplan {
namespace {

// Two days show a day twice, and nothing is forecast further than twice its history.
Status CheckLoadHistory(const LoadGrid& recent, Duration horizon) {
  const Duration needed = std::max(2 * kLoadDay, horizon / 2);
  const Duration length = recent.LengthOf(recent.steps.size());
  if (length < needed) {
    return Unavailable(
        fmt::format("too little history: there is {}, and a forecast of {} needs at least {}",
                    FormatDuration(length), FormatDuration(horizon), FormatDuration(needed)),
        "Give a longer series. The daily pattern needs 2 days, the weekly one 7, and 14 are better.");
  }
  if (const Duration measured = recent.LengthOf(recent.Measured()); measured < kLoadDay) {
    return Unavailable(
        fmt::format("too little history: the samples of the last {} cover {}, and at least 24h are needed",
                    FormatDuration(length), FormatDuration(measured)),
        "Give a series with fewer gaps.");
  }
  return Ok();
}

// Errors are measured up to a day ahead, and taken to grow with the fourth root of the days after that.
double MarginGrowthAt(Duration ahead) { return std::pow(std::max(1.0, ToHours(ahead) / 24), 0.25); }

// A mean of days is flatter than any of them, so its top is raised to the peak, over an hour on each side.
void RaiseCurveToPeak(LoadOutlook& outlook, const TrendPoint& top) {
  for (TrendPoint& point : outlook.points) {
    const double nearness = std::max(0.0, 1 - std::abs(ToHours(point.time - top.time)));
    point.value = std::min(point.value + nearness * (outlook.peak.value - top.value), outlook.peak.value);
    point.upper = std::clamp(point.upper + nearness * (outlook.peak.upper - top.upper), point.value,
                             outlook.peak.upper);
  }
}

}  // namespace

Result<LoadOutlook> ForecastLoad(const std::vector<LoadSample>& samples, Duration horizon) {
  ASSIGN_OR_RETURN(const LoadGrid grid, LoadGrid::Of(samples));
  return ForecastLoad(grid, horizon);
}

Result<LoadOutlook> ForecastLoad(const LoadGrid& history, Duration horizon) {
  const LoadGrid recent = history.Before(history.steps.size(), history.StepsIn(kUsedLoadHistory));
  RETURN_IF_ERROR(CheckLoadHistory(recent, horizon));
  const size_t count = recent.StepsIn(horizon);
  const LoadGrowth growth = LoadGrowth::Of(recent);
  const LoadBlend blend(growth.Remove(recent), count);
  if (!blend.IsRehearsed()) {
    return Unavailable("too little history: the hours to forecast were not measured on two recent days",
                       "Give a series with fewer gaps, or a longer horizon.");
  }

  const std::vector<double> margins = blend.MarginsOfDay();
  LoadOutlook outlook{.step = recent.step};
  outlook.points.reserve(count);
  double uncorrected_top = 0;
  for (size_t ahead = 0; ahead < count; ++ahead) {
    const std::optional<double> usual = blend.ValueAt(ahead);
    if (!usual) continue;
    const double level = growth.LevelAt(recent.LengthOf(ahead));
    const double value = std::max(0.0, *usual + blend.CorrectionAt(ahead));
    const double margin = margins[ahead % margins.size()] * MarginGrowthAt(recent.LengthOf(ahead + 1));
    outlook.points.push_back(
        {recent.TimeOf(recent.steps.size() + ahead), value * level, (value + margin) * level});
    uncorrected_top = std::max(uncorrected_top, *usual * level);
  }

  // The peak is as far above the curve as the analogues' peaks are above their blend.
  const TrendPoint top = std::ranges::max(outlook.points, {}, &TrendPoint::value);
  const double level = growth.LevelAt(top.time - recent.TimeOf(recent.steps.size()));
  const double usual_peak = blend.Peak().value_or(0) * level;
  const double peak = top.value + std::max(0.0, usual_peak - uncorrected_top);
  // A present dip may be an outage, so it does not lower the bound.
  const double expected = std::max(peak, usual_peak);
  const double upper = expected + blend.PeakMargin(expected / level) * level * MarginGrowthAt(horizon);
  outlook.peak = {top.time, peak, upper};
  RaiseCurveToPeak(outlook, top);
  return outlook;
}

}  // namespace gpuplan
