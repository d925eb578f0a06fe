#include "model/history.h"

#include <set>

#include <gtest/gtest.h>

#include "demo/plan.h"
#include "sources/demo_source.h"
#include "sources/files/recording.h"

namespace gpuplan {
namespace {

using namespace std::chrono_literals;

TEST(History, StepsEndOnRoundTimesAndCoverTheWindow) {
  const Range range = Range::Covering(24h, Time(100h + 7min), 48);
  EXPECT_EQ(range.step, 30min);
  EXPECT_EQ(range.end, Time(100h));
  EXPECT_EQ(range.start, Time(76h));
}

TEST(History, GivesMeanAndMaximumPerStepAndLeavesGapsOut) {
  const RawSeries series{
      "DCGM_FI_DEV_GPU_UTIL",
      {{"UUID", "a"}},
      {{Time(0s), 99}, {Time(30s), 20}, {Time(60s), 40}, {Time(100s), 2147483634}, {Time(121s), 10}}};
  Recording recording({{series}}, false);
  const auto read = recording.Read(Signal::kUtilization, {Time(0s), Time(180s), 60s}, {});
  ASSERT_TRUE(read);
  const std::vector<Step>& steps = read->at(0).steps;
  ASSERT_EQ(steps.size(), 2U);
  EXPECT_EQ(steps[0].end, Time(60s));
  EXPECT_DOUBLE_EQ(steps[0].mean, 0.3);
  EXPECT_DOUBLE_EQ(steps[0].max, 0.4);
  EXPECT_EQ(steps[1].end, Time(180s));
}

TEST(History, TheDemoHas21DaysInWhichHoldersChange) {
  const auto sources = OpenDemo();
  ASSERT_TRUE(sources);
  ASSERT_EQ(sources->size(), 3U);
  const auto holders_in_hour_after = [&](std::chrono::hours ago) {
    std::set<PodName> pods;
    const Range range{demo::kNow - ago, demo::kNow - ago + 1h, 1h};
    const auto read = sources->back().stores[0]->Read(Signal::kUtilization, range, {});
    for (const Series& series : read.value()) pods.insert(series.subject.pod);
    return pods;
  };
  EXPECT_TRUE(holders_in_hour_after(21 * 24h + 1h).empty());
  EXPECT_GT(holders_in_hour_after(21 * 24h).size(), 1U);
  EXPECT_NE(holders_in_hour_after(21 * 24h), holders_in_hour_after(1h));
}

}  // namespace
}  // namespace gpuplan
