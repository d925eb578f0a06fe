#include <cmath>
#include <vector>

#include "analysis/capacity/estimate.h"
#include "base/collections.h"
#include "seeded.h"

namespace gpuplan::capacity_test {
namespace {

using Limit = CapacityEstimate::Limit;
using Points = std::vector<OperatingPoint>;

// 48 steps. The heaviest five are all at `to`, so that it is a rate served several times.
template <typename Server>
Points History(double from, double to, Server server) {
  Points points;
  for (int i = 0; i < 48; ++i) points.push_back(server(std::lerp(from, to, std::min(1.0, i / 43.0))));
  return points;
}

// Both take 0.1 s for a request, one at a time, so they can serve 10 a second.
OperatingPoint MM1(double rate) { return {.rate = rate, .latency_seconds = 1 / (10 - rate)}; }
OperatingPoint MD1(double rate) { return {.rate = rate, .latency_seconds = 0.1 + 0.05 * rate / (10 - rate)}; }

// Two workers that take 0.2 s each.
OperatingPoint MM2(double rate) { return {.rate = rate, .latency_seconds = 0.2 / (1 - rate * rate / 100)}; }

// A request takes 2 s, and 0.05 s more for each in flight. With n in flight it serves n / (2 + n / 20).
OperatingPoint Engine(double rate) {
  const double seconds = 2 / (1 - rate / 20);
  return {.rate = rate,
          .running = rate * seconds,
          .waiting = 0,
          .latency_seconds = seconds,
          .inter_token_seconds = seconds / 100,
          .input_tokens = 200,
          .output_tokens = 100};
}
double EngineRateAt(double in_flight) { return in_flight / (2 + in_flight / 20); }

// Its cache holds 50 requests.
OperatingPoint SmallCache(double rate) {
  OperatingPoint point = Engine(rate);
  point.kv_use = *point.running / 50;
  return point;
}

OperatingPoint Queued(double rate) { return {.rate = rate, .waiting = 30, .latency_seconds = 20}; }

std::optional<CapacityEstimate> Estimate(const Points& points, const LatencyTarget& target = {}) {
  return EstimateFromHistory(points, target, std::nullopt);
}

void ExpectRange(const std::optional<CapacityEstimate>& actual, const CapacityEstimate& expected) {
  ASSERT_TRUE(actual);
  EXPECT_NEAR(actual->low, expected.low, 1e-6);
  EXPECT_NEAR(actual->likely, expected.likely, 1e-6);
  EXPECT_NEAR(actual->high, expected.high, 1e-6);
  EXPECT_EQ(actual->limit, expected.limit);
}

const CapacityEstimate kOfEngine{0.85 * EngineRateAt(256), EngineRateAt(256), 20, Limit::kLatencyCurve};

TEST(CapacityFromHistory, FindsTheServiceRateOfASingleQueue) {
  ExpectRange(Estimate(History(1, 5, MM1)), {8.5, 10, 10, Limit::kLatencyCurve});
}

TEST(CapacityFromHistory, TheRangeHoldsTheCapacityOfOtherQueues) {
  for (const auto server : {MD1, MM2}) {
    for (const double heaviest : {4, 6, 8, 9}) {
      const CapacityEstimate estimate = Estimate(History(1, heaviest, server)).value();
      EXPECT_LE(estimate.low, 10) << heaviest;
      EXPECT_GE(estimate.high, 10) << heaviest;
    }
  }
}

TEST(CapacityFromHistory, FollowsAnEngineToTheUsualBatch) {
  ExpectRange(Estimate(History(2, 10, Engine)), kOfEngine);
}

TEST(CapacityFromHistory, AnyMeasureOfLatencyWillDo) {
  const auto of_latency = [](double rate) {
    return OperatingPoint{.rate = rate, .latency_seconds = Engine(rate).latency_seconds};
  };
  const auto of_gauges = [](double rate) { return OperatingPoint{rate, Engine(rate).running, 0}; };
  const auto of_tokens = [](double rate) {
    return OperatingPoint{
        .rate = rate, .inter_token_seconds = Engine(rate).inter_token_seconds, .output_tokens = 100};
  };
  ExpectRange(Estimate(History(2, 10, of_latency)), kOfEngine);
  ExpectRange(Estimate(History(2, 10, of_gauges)), kOfEngine);
  ExpectRange(Estimate(History(2, 10, of_tokens)), kOfEngine);
}

TEST(CapacityFromHistory, IdleStepsRestartsAndNonsenseChangeNothing) {
  Points points = History(2, 10, Engine);
  points.resize(100);
  Append(points, {Queued(0.5),
                  {.rate = 3, .latency_seconds = 15},
                  {.rate = 40, .latency_seconds = 2},
                  {.rate = NAN},
                  {.rate = 5, .waiting = -1, .kv_use = 80, .latency_seconds = HUGE_VAL}});
  ExpectRange(Estimate(points), kOfEngine);
}

TEST(CapacityFromHistory, CountsRequestsOfTheUsualSize) {
  // The same tokens a second, as half as many requests of twice the size. With the first history that makes
  // 1.5 times the requests for twice the tokens, so the usual request is 4 / 3 as large.
  Points points = History(2, 10, Engine);
  Append(points, History(2, 10, [](double rate) {
           OperatingPoint point = Engine(rate);
           point.rate /= 2;
           for (auto* each : {&point.latency_seconds, &point.input_tokens, &point.output_tokens}) **each *= 2;
           return point;
         }));
  ExpectRange(Estimate(points), {0.75 * kOfEngine.low, 0.75 * kOfEngine.likely, 15, Limit::kLatencyCurve});
}

TEST(CapacityFromHistory, LowIsNeverBelowARateThatWasServed) {
  ExpectRange(Estimate(History(5, 9, MM1)), {9, 10, 10, Limit::kLatencyCurve});
}

TEST(CapacityFromHistory, LikelyIsAtMostFiveTimesWhatWasServedAndHighTenTimes) {
  ExpectRange(Estimate(History(0.1, 1.8, Engine)), {0.85 * 9, 9, 18, Limit::kLatencyCurve});
}

TEST(CapacityFromHistory, IsUnknownIfThePointsDoNotTell) {
  EXPECT_FALSE(Estimate({}));
  EXPECT_FALSE(Estimate(Points(100))) << "idle";
  EXPECT_FALSE(Estimate({MM1(1), MM1(3), MM1(5), MM1(7)})) << "few";
  EXPECT_FALSE(Estimate(History(5, 5, MM1))) << "alike";
  EXPECT_FALSE(Estimate(History(7, 8, MM1))) << "narrow";
  EXPECT_FALSE(Estimate(History(0.1, 0.5, MM1))) << "light";
  EXPECT_FALSE(Estimate(History(1, 5, [](double rate) { return OperatingPoint{rate}; }))) << "no latency";

  Points noisy = History(1, 3, MM1);
  for (size_t i = 0; i < noisy.size(); i += 2) *noisy[i].latency_seconds *= 2;
  EXPECT_FALSE(Estimate(noisy)) << "noisy";

  Points stalling = History(2, 10, Engine);
  Append(stalling, Points(10, Queued(3)));
  EXPECT_FALSE(Estimate(stalling)) << "often queued, far below its top";
}

TEST(CapacityFromHistory, AStandingQueueShowsTheCapacity) {
  Points points = History(2, 10, Engine);
  Append(points, {Queued(1), Queued(11.6), Queued(11.8), Queued(12), Queued(12.2), Queued(12.4)});
  ExpectRange(Estimate(points), {11.8, 12, 12.2, Limit::kSaturation});
  ExpectRange(Estimate(Points(20, Queued(7))), {7, 7, 7, Limit::kSaturation});
}

TEST(CapacityFromHistory, LatencyAloneCanShowAStandingQueue) {
  Points points = History(1, 8, MM1);
  Append(points, Points(5, {.rate = 10, .latency_seconds = 30}));
  ExpectRange(Estimate(points), {10, 10, 10, Limit::kSaturation});
}

TEST(CapacityFromHistory, QueuesAtRatesThatAreUsuallyServedAreNotSaturation) {
  Points points = History(2, 10, Engine);
  Append(points, Points(3, Queued(8.6)));
  ExpectRange(Estimate(points), kOfEngine);
}

TEST(CapacityFromHistory, TheCacheCanFillFirst) {
  ExpectRange(Estimate(History(2, 6, SmallCache)),
              {0.85 * EngineRateAt(40), EngineRateAt(45), EngineRateAt(50), Limit::kKvCache});
}

TEST(CapacityFromHistory, AHalfFullCacheBoundsEvenANarrowBand) {
  // 40 of 50 are in flight.
  ExpectRange(Estimate(History(10, 10, SmallCache)), {10, 11.25, 12.5, Limit::kKvCache});
}

TEST(CapacityFromHistory, TheBatchLimitCapsConcurrency) {
  ExpectRange(EstimateFromHistory(History(2, 6, Engine), {}, 40), {8.5, 10, 10, Limit::kLatencyCurve});
}

TEST(CapacityFromHistory, ATargetWithinTheLoadsSeenIsInterpolated) {
  const CapacityEstimate estimate = Estimate(History(1, 8, MM1), {.latency_seconds = 0.25}).value();
  EXPECT_NEAR(estimate.likely, 6, 1e-6);
  EXPECT_NEAR(estimate.low, 5.95, 0.05);
  EXPECT_EQ(estimate.limit, Limit::kLatencyTarget);
}

TEST(CapacityFromHistory, ATargetBeyondThemFollowsTheCurve) {
  // Latency is 1 / 8 s at 2 a second. It doubles at 6, is 4 times as long at 8, and 16 times at 9.5.
  ExpectRange(Estimate(History(0.1, 2, MM1), {.latency_seconds = 0.5}), {6, 8, 9.5, Limit::kLatencyTarget});
}

TEST(CapacityFromHistory, TheTightestTargetDecides) {
  // 50 ms a token is reached at 12 a second, and 10 s a request at 16.
  const auto estimate =
      Estimate(History(2, 10, Engine), {.latency_seconds = 10, .inter_token_seconds = 0.05});
  EXPECT_NEAR(estimate.value().likely, 12, 1e-6);
}

TEST(CapacityFromHistory, ATargetThatSaturationMissesLiesBelowIt) {
  // A straight line from 4 s at 10 a second to 20 s at 12 reaches 8 s at 10.5.
  Points points = History(2, 10, Engine);
  Append(points, Points(3, Queued(12)));
  ExpectRange(Estimate(points, {.latency_seconds = 8}), {10.5, 11.25, 12, Limit::kLatencyTarget});
}

TEST(CapacityFromHistory, ALaxTargetOrOneOnAMissingLatencyChangesNothing) {
  EXPECT_NEAR(Estimate(History(1, 5, MM1), {.latency_seconds = 60}).value().low, 8.5, 1e-6);
  ExpectRange(Estimate(History(2, 10, Engine), {.latency_seconds = 86400, .first_token_seconds = 0.001}),
              kOfEngine);
}

TEST(CapacityFromHistory, ATargetThatTheLightestLoadMissesLeavesNothing) {
  ExpectRange(Estimate(History(1, 5, MM1), {.latency_seconds = 0.05}), {0, 0, 0, Limit::kLatencyTarget});
}

TEST(CapacityFromLoadTest, OneRowIsEnough) {
  ExpectRange(EstimateFromLoadTest(Points{{.rate = 7}}, {}), {7, 7, 7, Limit::kSaturation});
  EXPECT_FALSE(EstimateFromLoadTest(Points{{.rate = 0}}, {}));
}

TEST(CapacityFromLoadTest, TakesThePeakOfATestThatWentPastIt) {
  const Points rows{{.rate = 7, .latency_seconds = 9}, MM1(8), MM1(2), MM1(5)};
  ExpectRange(EstimateFromLoadTest(rows, {}), {8, 8, 8, Limit::kSaturation});
  // Between 0.2 s at 5 and 0.5 s at 8, and not towards the overloaded row.
  ExpectRange(EstimateFromLoadTest(rows, {.latency_seconds = 0.25}), {5.5, 6, 8, Limit::kLatencyTarget});
  ExpectRange(EstimateFromLoadTest(rows, {.latency_seconds = 0.1}), {0, 0, 0, Limit::kLatencyTarget});
}

TEST(CapacityFromLoadTest, ATestThatStoppedEarlyKeepsItsHighestRateAsLow) {
  const Points rows{MM1(2), MM1(5)};
  ExpectRange(EstimateFromLoadTest(rows, {}), {5, 10, 10, Limit::kLatencyCurve});
  ExpectRange(EstimateFromLoadTest(rows, {.latency_seconds = 0.25}), {5, 6, 6.8, Limit::kLatencyTarget});
  const Points flat{{.rate = 1, .latency_seconds = 1}, {.rate = 2, .latency_seconds = 1}};
  ExpectRange(EstimateFromLoadTest(flat, {}), {2, 2, 20, Limit::kLatencyCurve});
}

double Between(double from, double to) {
  return std::lerp(from, to, *rc::gen::resize(100, rc::gen::inRange(0, 1000)) / 1000.0);
}

Points AnyHistory() {
  const auto server = *rc::gen::element(&MM1, &MD1, &MM2, &Engine, &SmallCache);
  const double heaviest = Between(1, 9.9);
  const double noise = Between(0, 0.3);
  Points points = History(Between(0, heaviest), heaviest, server);
  for (OperatingPoint& point : points) *point.latency_seconds *= 1 + Between(-noise, noise);
  for (int n = *rc::gen::inRange(0, 8); n > 0; --n) points.push_back(Queued(heaviest * Between(0.7, 1.2)));
  return points;
}

RC_GTEST_PROP(Capacity, ARangeIsFiniteAndInOrderWhateverTheReadings, ()) {
  Points points = AnyHistory();
  const auto odd = [] {
    return *rc::gen::element<double>(NAN, HUGE_VAL, -1, 0, 1e-300, 1e-9, 0.5, 1e9, 1e300);
  };
  for (int n = *rc::gen::inRange(0, 20); n > 0; --n) {
    points.push_back({odd(), odd(), odd(), odd(), odd(), odd(), odd(), odd(), odd()});
  }
  const LatencyTarget target{.latency_seconds = Between(0, 6), .first_token_seconds = odd()};
  for (const auto& range : {Estimate(points), EstimateFromHistory(points, target, odd()),
                            EstimateFromLoadTest(points, {}), EstimateFromLoadTest(points, target)}) {
    if (!range) continue;
    RC_ASSERT(0 <= range->low && range->low <= range->likely && range->likely <= range->high);
    RC_ASSERT(std::isfinite(range->high));
  }
}

RC_GTEST_PROP(Capacity, AServerTwiceAsFastServesTwiceAsMuch, ()) {
  Points points = AnyHistory();
  const double seconds = Between(0.1, 10);
  const auto slow = Estimate(points, {.latency_seconds = seconds});
  for (OperatingPoint& point : points) {
    point.rate *= 2;
    *point.latency_seconds /= 2;
  }
  const auto fast = Estimate(points, {.latency_seconds = seconds / 2});
  RC_ASSERT(slow.has_value() == fast.has_value());
  if (!slow) return;
  RC_ASSERT(std::abs(fast->low - 2 * slow->low) < 1e-6);
  RC_ASSERT(std::abs(fast->high - 2 * slow->high) < 1e-6);
}

}  // namespace
}  // namespace gpuplan::capacity_test
