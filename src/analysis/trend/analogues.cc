#include "analysis/trend/analogues.h"

#include <algorithm>

namespace gpuplan {
namespace {

// The median of a figure of each of the last seven days, counted from 1.
template <typename FigureOf>
std::optional<double> TypicalOfWeek(FigureOf figure_of) {
  std::array<double, kDaysOfWeek> figures{};
  size_t count = 0;
  for (size_t days_back = 1; days_back <= kDaysOfWeek; ++days_back) {
    if (const std::optional<double> figure = figure_of(days_back)) figures.at(count++) = *figure;
  }
  return MedianLoad(std::span(figures).first(count));
}

}  // namespace

std::optional<double> MedianLoad(std::span<double> values) {
  if (values.empty()) return std::nullopt;
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

LoadAnalogues::LoadAnalogues(LoadGrid history)
    : per_day_(history.StepsIn(kLoadDay)), filled_(std::move(history)) {
  for (size_t i = per_day_; i < filled_.steps.size(); ++i) {
    if (!filled_.steps[i]) filled_.steps[i] = filled_.steps[i - per_day_];
  }
}

std::optional<double> LoadAnalogues::PastValue(size_t origin, size_t days_back, size_t ahead) const {
  if (origin + ahead < days_back * per_day_) return std::nullopt;
  const std::optional<LoadStep>& step = filled_.steps[origin + ahead - days_back * per_day_];
  return step ? std::optional(step->mean) : std::nullopt;
}

std::optional<double> LoadAnalogues::PastPeak(size_t origin, size_t days_back, size_t count) const {
  if (origin < days_back * per_day_) return std::nullopt;
  return filled_.PeakOf(origin - days_back * per_day_, std::min(count, days_back * per_day_));
}

AnalogueGuesses LoadAnalogues::ValueAt(size_t origin, size_t ahead) const {
  const size_t of_day = ahead % per_day_;
  return {PastValue(origin, 1, of_day), PastValue(origin, kDaysOfWeek, ahead % (kDaysOfWeek * per_day_)),
          TypicalOfWeek([&](size_t days_back) { return PastValue(origin, days_back, of_day); })};
}

// The peak of several days is compared with past stretches of as many days.
AnalogueGuesses LoadAnalogues::PeakOf(size_t origin, size_t count) const {
  const size_t more_days = std::min(count - 1, origin - std::min(origin, per_day_)) / per_day_;
  const auto of_stretch = [&](size_t days_back) { return PastPeak(origin, days_back + more_days, count); };
  return {of_stretch(1), PastPeak(origin, kDaysOfWeek, count), TypicalOfWeek(of_stretch)};
}

}  // namespace gpuplan
