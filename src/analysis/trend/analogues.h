#pragma once

#include <array>
#include <optional>
#include <span>

#include "analysis/trend/grid.h"

// Three guesses at what follows a moment, each copied from the days before it.
namespace gpuplan {

enum Analogue : size_t { kYesterday, kLastWeek, kTypicalDay, kAnalogueCount };

// Empty where the history does not reach back far enough.
using AnalogueGuesses = std::array<std::optional<double>, kAnalogueCount>;

// `origin` is the first step that is treated as not known yet.
class LoadAnalogues {
 public:
  // A gap stands for the same time of the day before.
  explicit LoadAnalogues(LoadGrid history);

  [[nodiscard]] AnalogueGuesses ValueAt(size_t origin, size_t ahead) const;
  // The highest sample in the next `count` steps. It is above the highest of the values, since days peak at
  // different times.
  [[nodiscard]] AnalogueGuesses PeakOf(size_t origin, size_t count) const;

 private:
  [[nodiscard]] std::optional<double> PastValue(size_t origin, size_t days_back, size_t ahead) const;
  [[nodiscard]] std::optional<double> PastPeak(size_t origin, size_t days_back, size_t count) const;

  size_t per_day_;
  LoadGrid filled_;
};

// It reorders them.
std::optional<double> MedianLoad(std::span<double> values);

}  // namespace gpuplan
