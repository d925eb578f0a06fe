#include "analysis/trend/patterns.h"

#include <cmath>

#include "analysis/trend/growth.h"
#include "analysis/trend/trend.h"
#include "base/numbers.h"

namespace gpuplan {
namespace {

constexpr double kRepeatsBelow = 0.85;

// Whether load is clearly more like that of one period before than like that at the other `parts` of the
// period.
bool LoadRepeats(const LoadGrid& grid, size_t period, size_t parts) {
  Mean whole;
  Mean others;
  for (size_t i = period; i < grid.steps.size(); ++i) {
    for (size_t part = 1; grid.steps[i] && part <= parts; ++part) {
      if (const std::optional<LoadStep>& before = grid.steps[i - period * part / parts]) {
        (part == parts ? whole : others).Add(std::abs(grid.steps[i]->mean - before->mean));
      }
    }
  }
  const double noise = kTolerance * grid.PeakOf(0, grid.steps.size()).value_or(0);
  return whole.Value() && *whole.Value() + noise < kRepeatsBelow * others.Value().value_or(0);
}

}  // namespace

LoadPatterns FindLoadPatterns(const LoadGrid& history) {
  constexpr size_t kPartsOfDay = 4;
  constexpr size_t kDaysForWeekly = 12;  // Any five days after the first week have an edge of a weekend.
  const LoadGrid recent = history.Before(history.steps.size(), history.StepsIn(kUsedLoadHistory));
  const LoadGrowth growth = LoadGrowth::Of(recent);
  const LoadGrid level = growth.Remove(recent);
  const size_t per_day = level.StepsIn(kLoadDay);
  LoadPatterns patterns{.growth_per_day = growth.per_day};
  if (per_day >= kPartsOfDay) patterns.daily = LoadRepeats(level, per_day, kPartsOfDay);
  if (level.steps.size() >= kDaysForWeekly * per_day) {
    patterns.weekly = LoadRepeats(level, kDaysOfWeek * per_day, kDaysOfWeek);
  }
  return patterns;
}

}  // namespace gpuplan
