#include "analysis/trend/trend.h"

#include <algorithm>
#include <cmath>

#include "analysis/trend/backtest.h"
#include "formats/table/cell_number.h"
#include "seeded.h"

namespace gpuplan {
namespace {

// Up to ten days, with uneven distances, repeated times and long gaps.
std::vector<LoadSample> AnyLoad() {
  const int step = *rc::gen::element(47, 60, 180, 1440);
  const int gap_in = *rc::gen::element(3, 20, 1000);
  const auto any = [](int below) { return *rc::gen::resize(100, rc::gen::inRange(0, below)); };
  std::vector<LoadSample> samples;
  for (int minute = 0, end = any(10 * 1440); minute <= end;) {
    samples.push_back({Time(std::chrono::minutes(minute)), any(3) * any(1000) * 1.0});
    minute += any(gap_in) == 0 ? any(12 * step) : step;
  }
  return samples;
}

Duration AnyHorizon() { return std::chrono::hours(*rc::gen::element(1, 7, 24, 100)); }

RC_GTEST_PROP(Trend, AForecastIsOrderedAndReachesItsPeakOrIsRefused, ()) {
  const std::vector<LoadSample> samples = AnyLoad();
  const Duration horizon = AnyHorizon();
  const Result<LoadOutlook> outlook = ForecastLoad(samples, horizon);
  if (!outlook) {
    RC_ASSERT(outlook.error().kind == Error::Kind::kUnavailable);
    return;
  }
  Time before = samples.back().time;
  for (const TrendPoint& point : outlook->points) {
    RC_ASSERT(std::exchange(before, point.time) < point.time);
    RC_ASSERT(0 <= point.value && point.value <= point.upper && point.upper <= outlook->peak.upper);
  }
  RC_ASSERT(before < samples.back().time + horizon + outlook->step);
  RC_ASSERT(std::abs(std::ranges::max(outlook->points, {}, &TrendPoint::value).value - outlook->peak.value) <
            1e-6);
}

RC_GTEST_PROP(Trend, NeitherTheUnitNorTheTimeZoneMatters, ()) {
  std::vector<LoadSample> samples = AnyLoad();
  const Duration horizon = AnyHorizon();
  const Result<LoadOutlook> before = ForecastLoad(samples, horizon);
  const std::chrono::minutes shift(*rc::gen::inRange(0, 10'000));
  for (LoadSample& sample : samples) sample = {sample.time + shift, sample.value * 1024};
  const Result<LoadOutlook> after = ForecastLoad(samples, horizon);
  RC_ASSERT(before.has_value() == after.has_value());
  if (!before) return;
  RC_ASSERT(after->peak.time == before->peak.time + shift);
  RC_ASSERT(std::abs(after->peak.upper / 1024 - before->peak.upper) < 1e-6);
}

TEST(Trend, ABacktestDoesNotLookAhead) {
  // A flat week, then a day that nothing foretold.
  LoadGrid grid{.step = std::chrono::hours(1)};
  grid.steps.resize(size_t{7} * 24, LoadStep{10, 10});
  grid.steps.resize(size_t{8} * 24, LoadStep{40, 40});
  const LoadBacktest test = BacktestLoad(grid, kLoadDay).value();
  EXPECT_DOUBLE_EQ(test.scores.front().peak_error.value(), 0.75);
  EXPECT_EQ(test.coverage, 0);
}

TEST(CellNumber, ScalesAndUnitsAreRead) {
  const auto read = [](std::string_view cell, char mark = '.') {
    const std::optional<CellNumber> number = ParseCellNumber(cell, mark);
    return number ? fmt::format("{:.10g}|{}", number->value, number->unit) : "none";
  };
  EXPECT_EQ(read("1,234,567.5"), "1234567.5|");
  EXPECT_EQ(read("1\u202F234,5", ','), "1234.5|");
  EXPECT_EQ(read("1.5e-3"), "0.0015|");
  EXPECT_EQ(read("1.2 K"), "1200|");
  EXPECT_EQ(read("3 Mil ops/s"), "3000000|ops/s");
  EXPECT_EQ(read("120 ms"), "0.12|s");
  EXPECT_EQ(read("2 KiB/s"), "2048|B/s");
  EXPECT_EQ(read("45%"), "45|%");
  for (const char* cell : {"1,5", "1.2.3", "12 34", "2025-05-01", "10:00", "K", ""}) {
    EXPECT_EQ(read(cell), "none") << cell;
  }
}

}  // namespace
}  // namespace gpuplan
