#include "analysis/trend/backtest.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "analysis/trend/analogues.h"
#include "analysis/trend/trend.h"
#include "base/numbers.h"

namespace gpuplan {
namespace {

// Origins are hourly until they, times the steps of a day, pass this. It keeps a back-test to about a second.
constexpr size_t kBacktestEffort = 150'000;

// A forecast for each step after an origin.
struct TriedForecast {
  std::vector<std::optional<double>> values;
  double peak = 0;
};

struct LoadMethodTally {
  double peak_errors = 0;
  Mean mase;
  Mean too_low;
};

bool ExceedsLoad(double value, double limit) { return value > limit * (1 + kTolerance); }

class LoadBacktester {
 public:
  LoadBacktester(const LoadGrid& history, size_t count, bool with_weekly)
      : history_(history), analogues_(history), count_(count), with_weekly_(with_weekly) {}

  // Origins must come in order. One is left out if most of what follows it is a gap.
  void Try(size_t origin) {
    if (history_.Before(origin + count_, count_).Measured() * 2 < count_) return;
    const Result<LoadOutlook> outlook =
        ForecastLoad(history_.Before(origin, history_.StepsIn(kUsedLoadHistory)), history_.LengthOf(count_));
    if (!outlook) return;
    ExtendScaleTo(origin);
    const double actual = history_.PeakOf(origin, count_).value_or(0);
    for (const auto& [method, forecast] : ForecastsFrom(origin, *outlook)) {
      LoadMethodTally& tally = tallies_[method];
      tally.peak_errors += std::abs(forecast.peak - actual);
      tally.too_low.Add(ExceedsLoad(actual, forecast.peak) ? 1 : 0);
      if (const std::optional<double> error = ScaledError(origin, forecast)) tally.mase.Add(*error);
    }
    origins_.push_back(origin);
    actual_peaks_ += actual;
    bounds_ += outlook->peak.upper;
    covered_.Add(ExceedsLoad(actual, outlook->peak.upper) ? 0 : 1);
  }

  [[nodiscard]] std::optional<LoadBacktest> Summary() const {
    if (origins_.empty()) return std::nullopt;
    LoadBacktest test{.horizon = history_.LengthOf(count_),
                      .origins = origins_.size(),
                      .tested = history_.LengthOf(origins_.back() + count_ - origins_.front()),
                      .coverage = covered_.Value().value_or(0),
                      .bound_ratio = ShareOf(bounds_, actual_peaks_)};
    test.scores.reserve(tallies_.size());
    for (const auto& [method, tally] : tallies_) {
      test.scores.push_back({method, ShareOf(tally.peak_errors, actual_peaks_), tally.mase.Value(),
                             tally.too_low.Value().value_or(0)});
    }
    return test;
  }

 private:
  [[nodiscard]] std::map<LoadMethod, TriedForecast> ForecastsFrom(size_t origin,
                                                                  const LoadOutlook& outlook) const {
    TriedForecast ours{std::vector<std::optional<double>>(count_), outlook.peak.value};
    for (const TrendPoint& point : outlook.points) {
      ours.values[static_cast<size_t>((point.time - history_.TimeOf(origin)) / history_.step)] = point.value;
    }
    size_t last = origin - 1;
    while (!history_.steps[last]) --last;
    std::map<LoadMethod, TriedForecast> forecasts = {
        {LoadMethod::kTrend, std::move(ours)},
        {LoadMethod::kLast,
         {std::vector<std::optional<double>>(count_, history_.steps[last]->mean),
          history_.steps[last]->max}}};

    TriedForecast& daily = forecasts[LoadMethod::kDaily];
    TriedForecast& median = forecasts[LoadMethod::kMedian];
    TriedForecast& weekly = forecasts[LoadMethod::kWeekly];
    for (size_t ahead = 0; ahead < count_; ++ahead) {
      const AnalogueGuesses guesses = analogues_.ValueAt(origin, ahead);
      daily.values.push_back(guesses[kYesterday]);
      weekly.values.push_back(guesses[kLastWeek]);
      median.values.push_back(guesses[kTypicalDay]);
      median.peak = std::max(median.peak, guesses[kTypicalDay].value_or(0));
    }
    daily.peak =
        analogues_.PeakOf(origin, std::min(count_, history_.StepsIn(kLoadDay)))[kYesterday].value_or(0);
    weekly.peak = analogues_.PeakOf(origin, count_)[kLastWeek].value_or(0);
    if (!with_weekly_) forecasts.erase(LoadMethod::kWeekly);
    return forecasts;
  }

  // MASE's scale is the mean change from one day to the next, before the origin.
  void ExtendScaleTo(size_t origin) {
    const size_t per_day = history_.StepsIn(kLoadDay);
    for (size_t i = origins_.empty() ? per_day : origins_.back(); i < origin; ++i) {
      if (history_.steps[i] && history_.steps[i - per_day]) {
        scale_.Add(std::abs(history_.steps[i]->mean - history_.steps[i - per_day]->mean));
      }
    }
  }

  [[nodiscard]] std::optional<double> ScaledError(size_t origin, const TriedForecast& forecast) const {
    Mean error;
    for (size_t ahead = 0; ahead < count_; ++ahead) {
      const std::optional<LoadStep>& actual = history_.steps[origin + ahead];
      if (actual && forecast.values[ahead]) error.Add(std::abs(actual->mean - *forecast.values[ahead]));
    }
    return error.Value() ? ShareOf(*error.Value(), scale_.Value().value_or(0)) : std::nullopt;
  }

  const LoadGrid& history_;
  LoadAnalogues analogues_;
  size_t count_;
  bool with_weekly_;
  std::vector<size_t> origins_;
  std::map<LoadMethod, LoadMethodTally> tallies_;
  Mean scale_;
  Mean covered_;
  double actual_peaks_ = 0;
  double bounds_ = 0;
};

// Origins start after a week, as they would in use. A shorter series starts them after two days.
std::optional<LoadBacktest> BacktestSteps(const LoadGrid& history, size_t count) {
  const size_t per_day = history.StepsIn(kLoadDay);
  const size_t size = history.steps.size();
  const bool has_week = size >= kDaysOfWeek * per_day + count;
  const size_t first = (has_week ? kDaysOfWeek : 2) * per_day;
  const size_t hour = history.StepsIn(std::chrono::hours(1));
  size_t hours =
      1 + (size - std::min(size, first + count)) / hour * std::max(per_day, count) / kBacktestEffort;
  while (std::gcd(hours, size_t{24}) != 1) ++hours;  // So that every time of day is an origin.
  LoadBacktester tester(history, count, has_week);
  for (size_t origin = first; origin + count <= size; origin += hours * hour) tester.Try(origin);
  return tester.Summary();
}

}  // namespace

std::optional<LoadBacktest> BacktestLoad(const LoadGrid& history, Duration horizon) {
  std::optional<LoadBacktest> test = BacktestSteps(history, history.StepsIn(horizon));
  return test || horizon <= kLoadDay ? test : BacktestSteps(history, history.StepsIn(kLoadDay));
}

}  // namespace gpuplan
