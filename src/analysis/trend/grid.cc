#include "analysis/trend/grid.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace gpuplan {
namespace {

constexpr std::chrono::days kLongestLoadGrid{400};

// The median distance between samples.
Duration UsualSpacing(const std::vector<LoadSample>& samples) {
  std::vector<Duration> distances;
  distances.reserve(samples.size());
  for (size_t i = 1; i < samples.size(); ++i) {
    if (samples[i].time > samples[i - 1].time) distances.push_back(samples[i].time - samples[i - 1].time);
  }
  if (distances.empty()) return {};
  const auto middle = distances.begin() + std::ssize(distances) / 2;
  std::ranges::nth_element(distances, middle);
  return *middle;
}

Result<Duration> LoadStepFor(Duration spacing) {
  constexpr std::array kMinutes = {1,  2,  3,   4,   5,   6,   10,  12,  15,  20,
                                   30, 60, 120, 180, 240, 360, 480, 720, 1440};
  for (const int minutes : kMinutes) {
    const Duration step = std::chrono::minutes(minutes);
    if (spacing <= step + step / 20) return step;  // Scrapes are a little late at times.
  }
  return Unavailable(
      fmt::format("the samples are {} apart, which hides any pattern", FormatDuration(spacing)),
      "Export at least one sample a day, and one an hour to see the daily peak.");
}

}  // namespace

Result<LoadGrid> LoadGrid::Of(const std::vector<LoadSample>& samples, std::optional<Time> origin) {
  std::vector<LoadSample> usable;
  usable.reserve(samples.size());
  const Time until = origin.value_or(samples.empty() ? Time() : samples.back().time);
  std::ranges::copy_if(samples, std::back_inserter(usable), [&](const LoadSample& sample) {
    return std::isfinite(sample.value) && sample.value >= 0 && sample.time <= until &&
           sample.time > until - kLongestLoadGrid;
  });
  ASSIGN_OR_RETURN(const Duration step, LoadStepFor(UsualSpacing(usable)));
  if (usable.empty()) return LoadGrid{.step = step};

  // Steps are counted back from the last sample, and each sample goes to the nearest.
  const Time last = usable.back().time;
  const auto steps_back = [&](Time time) { return (last - time + step / 2) / step; };
  const int64_t last_index = steps_back(usable.front().time);
  LoadGrid grid{.start = last - step * last_index, .step = step};
  grid.steps.resize(static_cast<size_t>(last_index + 1 + (until - last) / step));
  double count = 0;
  for (const auto& [time, value] : usable) {
    std::optional<LoadStep>& into = grid.steps.at(static_cast<size_t>(last_index - steps_back(time)));
    count = into ? count + 1 : 1;
    const LoadStep before = into.value_or(LoadStep());
    into = {before.mean + (value - before.mean) / count, std::max(before.max, value)};
  }
  return grid;
}

size_t LoadGrid::StepsIn(Duration duration) const {
  return static_cast<size_t>(std::max<int64_t>(1, (duration + step - Duration(1)) / step));
}

size_t LoadGrid::Measured() const {
  return static_cast<size_t>(std::ranges::count_if(steps, [](const auto& each) { return each.has_value(); }));
}

std::optional<double> LoadGrid::PeakOf(size_t first, size_t count) const {
  std::optional<double> peak;
  for (size_t i = first; i < std::min(steps.size(), first + count); ++i) {
    if (steps[i]) peak = std::max(peak.value_or(0), steps[i]->max);
  }
  return peak;
}

LoadGrid LoadGrid::Before(size_t end, size_t count) const {
  const size_t first = end - std::min(end, count);
  return {TimeOf(first),
          step,
          {steps.begin() + static_cast<ptrdiff_t>(first), steps.begin() + static_cast<ptrdiff_t>(end)}};
}

}  // namespace gpuplan
