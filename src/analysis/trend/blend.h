#pragma once

#include <array>
#include <optional>
#include <vector>

#include "analysis/trend/analogues.h"

namespace gpuplan {

// The mean of the analogues. Each recent day is forecast from those before it, and these rehearsals give the
// analogues their weights and the forecast its bound.
class LoadBlend {
 public:
  // Of a history without growth. `count` is the number of steps to forecast.
  LoadBlend(const LoadGrid& history, size_t count);

  // The rest may be called only if some day could be rehearsed.
  [[nodiscard]] bool IsRehearsed() const { return !rehearsals_.empty() && !peak_misses_.empty(); }

  [[nodiscard]] std::optional<double> ValueAt(size_t ahead) const;
  [[nodiscard]] std::optional<double> Peak() const;
  // What is left by then of the distance from the blend to the last sample.
  [[nodiscard]] double CorrectionAt(size_t ahead) const;

  // From a forecast to its 90% bound, for each step of the first day and for the peak within it.
  [[nodiscard]] std::vector<double> MarginsOfDay() const;
  [[nodiscard]] double PeakMargin(double peak) const;

 private:
  // One measured step, as it was guessed up to a day before.
  struct Rehearsal {
    size_t index = 0;
    size_t days_back = 0;  // Of its origin.
    size_t ahead = 0;
    double actual = 0;
    AnalogueGuesses guesses;
    double miss = 0;  // Above 0 if the blend was too low.
    double corrected_miss = 0;
  };

  void Rehearse(const LoadGrid& history);
  void Weigh();
  void MeasurePersistence();
  void CorrectMisses();
  void RehearsePeaks(const LoadGrid& history);
  [[nodiscard]] std::optional<double> Blend(const AnalogueGuesses& guesses) const;
  [[nodiscard]] double CarriedTo(size_t index, size_t rehearsal) const;

  LoadAnalogues analogues_;
  size_t origin_;
  size_t count_;
  size_t per_day_;
  size_t days_;                        // To rehearse.
  std::vector<Rehearsal> rehearsals_;  // In order of time.
  std::array<double, kAnalogueCount> weights_ = {1, 1, 1};
  double persistence_ = 0;  // The share of a miss that is left a step later.
  std::vector<double> peak_misses_;
  double highest_of_week_ = 0;  // In the hours of the day that are forecast.
};

}  // namespace gpuplan
