#include <limits>

#include "base/quantity.h"
#include "base/text.h"
#include "base/time.h"
#include "seeded.h"

namespace gpuplan {
namespace {

using namespace std::chrono_literals;

TEST(Quantity, ReadsEveryFormOfKubernetes) {
  EXPECT_EQ(ParseQuantity("1k"), 1000);
  EXPECT_EQ(ParseQuantity("1.5Gi"), 1536LL << 20);
  EXPECT_EQ(ParseQuantity("1E3"), 1000);
  EXPECT_EQ(ParseQuantity("1E"), 1'000'000'000'000'000'000);
  EXPECT_EQ(ParseQuantity("+1."), 1);
  EXPECT_EQ(ParseQuantity(".5", 3), 500);
  EXPECT_EQ(ParseQuantity("250m", 3), 250);
  EXPECT_EQ(ParseQuantity("-2Ki"), -2048);
}

TEST(Quantity, RoundsUpAndCaps) {
  EXPECT_EQ(ParseQuantity("1n", 3), 1);
  EXPECT_EQ(ParseQuantity("1001m"), 2);
  EXPECT_EQ(ParseQuantity("0e999999"), 0);
  EXPECT_EQ(ParseQuantity("9Ei"), std::numeric_limits<int64_t>::max());
}

TEST(Quantity, RefusesWhatKubernetesRefuses) {
  for (const char* text : {"", "1K", "1ki", "1MB", "1 Gi", "Gi", ".", "1.2.3", "1e", "--1"}) {
    EXPECT_EQ(ParseQuantity(text), std::nullopt) << text;
  }
}

RC_GTEST_PROP(Quantity, AgreesWithIntegerArithmetic, (uint32_t count)) {
  RC_ASSERT(ParseQuantity(fmt::format("{}Mi", count)) == int64_t{count} << 20);
  RC_ASSERT(ParseQuantity(fmt::format("{}m", count)) == (int64_t{count} + 999) / 1000);
}

// The seconds are those that `date -u -d TEXT +%s` prints.
TEST(Time, ReadsRfc3339) {
  EXPECT_EQ(ParseTime("2024-02-29T12:30:45Z"), Time(1'709'209'845s));
  EXPECT_EQ(ParseTime("2024-02-29T21:30:45.25+09:00"), Time(1'709'209'845'250ms));
  EXPECT_EQ(ParseTime("2024-02-29"), Time(1'709'164'800s));
  for (const char* text :
       {"2023-02-29", "2024-02-29T24:00:00Z", "2024-02-29T12", "yesterday", "1e300", "-1"}) {
    EXPECT_EQ(ParseTime(text), std::nullopt) << text;
  }
}

RC_GTEST_PROP(Time, ReadsWhatItWrites, (uint32_t seconds)) {
  const Time time{std::chrono::seconds(seconds)};
  RC_ASSERT(ParseTime(FormatTime(time)) == time);
}

TEST(Duration, NeedsAUnit) {
  EXPECT_EQ(ParseDuration("1h30m"), 90min);
  EXPECT_EQ(ParseDuration("1.5d"), 36h);
  EXPECT_EQ(ParseDuration("250ms"), 250ms);
  for (const char* text : {"", "5", "h", "-1h", "5x", "99999w"}) {
    EXPECT_EQ(ParseDuration(text), std::nullopt) << text;
  }
  EXPECT_EQ(FormatDuration(51h + 20min), "2d3h");
}

TEST(Text, OrdersNumbersByValue) {
  EXPECT_TRUE(NaturalLess("node-2", "node-10"));
  EXPECT_FALSE(NaturalLess("node-10", "node-2"));
}

RC_GTEST_PROP(Text, NaturalOrderIsTotal, ()) {
  const auto names =
      rc::gen::resize(5, rc::gen::container<std::string>(rc::gen::elementOf(std::string("019a-"))));
  const std::string a = *names;
  const std::string b = *names;
  const std::string c = *names;
  RC_ASSERT((NaturalLess(a, b) != NaturalLess(b, a)) == (a != b));
  RC_ASSERT(!(NaturalLess(a, b) && NaturalLess(b, c)) || NaturalLess(a, c));
}

}  // namespace
}  // namespace gpuplan
