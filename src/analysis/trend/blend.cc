#include "analysis/trend/blend.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/numbers.h"

namespace gpuplan {
namespace {

// docs/trend.md says how these were chosen.
constexpr size_t kRehearsedDays = 14;
constexpr double kDayDiscount = 0.85;     // What an error counts, against one of a day later.
constexpr double kWeightPower = 4;        // Half the error gives 16 times the weight.
constexpr double kDoubtedDays = 0.3;      // Of the worst error, added to each: one lucky day proves little.
constexpr double kUsualPeakError = 0.15;  // As a share of the peak.
constexpr size_t kPersistenceHours = 3;
constexpr size_t kMarginHours = 2;

// Student's t at 90%, one-sided: a few errors say little about the next, so the bound is wider.
double BoundFactorFor(size_t errors) {
  constexpr std::array<double, kRehearsedDays> kFactors = {3.078, 1.886, 1.638, 1.533, 1.476, 1.440, 1.415,
                                                           1.397, 1.383, 1.372, 1.363, 1.356, 1.350, 1.345};
  return kFactors.at(errors - 1);
}

// The first week is forecast without the week before it, so its errors are left out once there are enough
// others.
size_t DaysToRehearse(size_t days) {
  return std::min(kRehearsedDays, days >= 2 * kDaysOfWeek ? days - kDaysOfWeek : days);
}

}  // namespace

LoadBlend::LoadBlend(const LoadGrid& history, size_t count)
    : analogues_(history),
      origin_(history.steps.size()),
      count_(count),
      per_day_(history.StepsIn(kLoadDay)),
      days_(DaysToRehearse(origin_ / per_day_)) {
  Rehearse(history);
  Weigh();
  for (Rehearsal& each : rehearsals_) each.miss = each.actual - Blend(each.guesses).value_or(0);
  MeasurePersistence();
  CorrectMisses();
  RehearsePeaks(history);
}

void LoadBlend::Rehearse(const LoadGrid& history) {
  rehearsals_.reserve(days_ * per_day_);
  for (size_t days_back = days_; days_back > 0; --days_back) {
    const size_t origin = origin_ - days_back * per_day_;
    for (size_t ahead = 0; ahead < per_day_; ++ahead) {
      const std::optional<LoadStep>& step = history.steps[origin + ahead];
      if (!step) continue;
      const AnalogueGuesses guesses = analogues_.ValueAt(origin, ahead);
      if (guesses[kYesterday]) rehearsals_.push_back({origin + ahead, days_back, ahead, step->mean, guesses});
    }
  }
}

// They are compared on the steps that all of them could guess. Until there are any, they count alike.
void LoadBlend::Weigh() {
  const bool has_week = origin_ >= kDaysOfWeek * per_day_;
  std::array<double, kAnalogueCount> errors{};
  double days = 0;
  for (const Rehearsal& each : rehearsals_) {
    if (has_week && !each.guesses[kLastWeek]) continue;
    const double discount = std::pow(kDayDiscount, each.days_back);
    days += discount / static_cast<double>(per_day_);
    for (size_t i = 0; i < kAnalogueCount; ++i) {
      if (each.guesses.at(i)) errors.at(i) += discount * std::abs(each.actual - *each.guesses.at(i));
    }
  }
  const double worst = std::ranges::max(errors);
  for (size_t i = 0; worst > 0 && i < kAnalogueCount; ++i) {
    weights_.at(i) = std::pow(errors.at(i) / worst + kDoubtedDays / days, -kWeightPower);
  }
}

// From the correlation of misses a few hours apart.
void LoadBlend::MeasurePersistence() {
  const size_t lag = std::max<size_t>(1, kPersistenceHours * per_day_ / 24);
  double products = 0;
  double squares = 0;
  for (size_t i = 0; i < rehearsals_.size(); ++i) {
    const Rehearsal& each = rehearsals_[i];
    squares += each.miss * each.miss;
    if (i >= lag && rehearsals_[i - lag].index + lag == each.index) {
      products += each.miss * rehearsals_[i - lag].miss;
    }
  }
  const double correlation = std::max(0.0, ShareOf(products, squares).value_or(0));
  persistence_ = std::pow(correlation, 1 / static_cast<double>(lag));
}

// Each rehearsed day starts from the last miss before it, as the forecast does.
void LoadBlend::CorrectMisses() {
  std::optional<size_t> last_known;
  for (size_t i = 0; i < rehearsals_.size(); ++i) {
    Rehearsal& each = rehearsals_[i];
    if (i > 0 && rehearsals_[i - 1].days_back != each.days_back) last_known = i - 1;
    each.corrected_miss = each.miss - (last_known ? CarriedTo(each.index, *last_known) : 0);
  }
}

void LoadBlend::RehearsePeaks(const LoadGrid& history) {
  const size_t count = std::min(count_, per_day_);
  peak_misses_.reserve(days_);
  for (size_t days_back = 1; days_back <= days_; ++days_back) {
    const size_t origin = origin_ - days_back * per_day_;
    const std::optional<double> actual = history.PeakOf(origin, count);
    const std::optional<double> guess = Blend(analogues_.PeakOf(origin, count));
    if (actual && guess) peak_misses_.push_back(*actual - *guess);
    if (actual && days_back <= kDaysOfWeek) highest_of_week_ = std::max(highest_of_week_, *actual);
  }
}

std::optional<double> LoadBlend::Blend(const AnalogueGuesses& guesses) const {
  Mean mean;
  for (size_t i = 0; i < kAnalogueCount; ++i) {
    if (guesses.at(i)) mean.Add(*guesses.at(i), weights_.at(i));
  }
  return mean.Value();
}

// The last step of an export is often only part of one, so a fall counts as far as the step before shares it.
double LoadBlend::CarriedTo(size_t index, size_t rehearsal) const {
  const Rehearsal& last = rehearsals_[rehearsal];
  const double before = rehearsal > 0 ? rehearsals_[rehearsal - 1].miss : 0;
  return std::max(last.miss, std::min(0.0, before)) * std::pow(persistence_, index - last.index);
}

std::optional<double> LoadBlend::ValueAt(size_t ahead) const {
  return Blend(analogues_.ValueAt(origin_, ahead));
}
std::optional<double> LoadBlend::Peak() const { return Blend(analogues_.PeakOf(origin_, count_)); }
double LoadBlend::CorrectionAt(size_t ahead) const {
  return CarriedTo(origin_ + ahead, rehearsals_.size() - 1);
}

// Errors differ by the time of day, so each step goes by those near it.
std::vector<double> LoadBlend::MarginsOfDay() const {
  std::vector<double> squares(per_day_);
  std::vector<double> counts(per_day_);
  for (const Rehearsal& each : rehearsals_) {
    squares[each.ahead] += each.corrected_miss * each.corrected_miss;
    ++counts[each.ahead];
  }
  const auto mean_square = [&](size_t from, size_t to) {
    const auto sum = [&](const std::vector<double>& all) {
      return std::reduce(all.data() + from, all.data() + to);
    };
    return ShareOf(sum(squares), sum(counts));
  };
  const double of_day = mean_square(0, per_day_).value_or(0);
  const size_t reach = kMarginHours * per_day_ / 24;
  std::vector<double> margins(per_day_);
  for (size_t i = 0; i < per_day_; ++i) {
    const double near =
        mean_square(i - std::min(i, reach), std::min(per_day_, i + reach + 1)).value_or(of_day);
    margins[i] = BoundFactorFor(peak_misses_.size()) * std::sqrt(near);
  }
  return margins;
}

// The week's highest peak may come back, but no further than the misses suggest, so that a weekend that was
// foreseen keeps a low bound. A handful of misses says little about the next: a quiet week understates it and
// an outage overstates it. So the spread is the geometric mean of theirs and a usual one.
double LoadBlend::PeakMargin(double peak) const {
  Mean squares;
  for (const double miss : peak_misses_) squares.Add(miss * miss);
  const double error = std::sqrt(squares.Value().value_or(0));
  const double raise = std::clamp((highest_of_week_ - peak) / 2, 0.0, error);
  return raise + BoundFactorFor(peak_misses_.size()) * std::sqrt(error * kUsualPeakError * (peak + raise));
}

}  // namespace gpuplan
