#include "base/time.h"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/core.h>

#include "base/text.h"

namespace gpuplan {
namespace {

using namespace std::chrono_literals;

struct DurationUnit {
  std::string_view suffix;
  Duration length;
};
constexpr std::array<DurationUnit, 6> kDurationUnits = {
    {{"w", 168h}, {"d", 24h}, {"h", 1h}, {"m", 1min}, {"s", 1s}, {"ms", 1ms}}};

std::string_view TakeWhile(std::string_view& text, bool (*belongs)(char)) {
  const std::string_view taken(text.begin(), std::ranges::find_if_not(text, belongs));
  text.remove_prefix(taken.size());
  return taken;
}

std::optional<int> TakeDigits(std::string_view& text, size_t count, int most) {
  int value = 0;
  for (size_t i = 0; i < count; ++i) {
    if (i >= text.size() || !IsDigit(text[i])) return std::nullopt;
    value = value * 10 + (text[i] - '0');
  }
  text.remove_prefix(count);
  return value <= most ? std::optional(value) : std::nullopt;
}

std::optional<Time> TakeDate(std::string_view& text) {
  const std::optional<int> year = TakeDigits(text, 4, 9999);
  if (!year || !ConsumePrefix(text, "-")) return std::nullopt;
  const std::optional<int> month = TakeDigits(text, 2, 12);
  if (!month || !ConsumePrefix(text, "-")) return std::nullopt;
  const std::optional<int> day = TakeDigits(text, 2, 31);
  if (!day) return std::nullopt;
  const std::chrono::year_month_day date = std::chrono::year(*year) / *month / *day;
  if (!date.ok() || *year < 1970) return std::nullopt;
  return std::chrono::sys_days(date);
}

// HH:MM, then optionally :SS and a fraction.
std::optional<Duration> TakeTimeOfDay(std::string_view& text) {
  const std::optional<int> hour = TakeDigits(text, 2, 23);
  ConsumePrefix(text, ":");
  const std::optional<int> minute = TakeDigits(text, 2, 59);
  const std::optional<int> second = ConsumePrefix(text, ":") ? TakeDigits(text, 2, 60) : 0;
  if (!hour || !minute || !second) return std::nullopt;
  std::string milliseconds(ConsumePrefix(text, ".") ? TakeWhile(text, IsDigit) : "");
  milliseconds.resize(3, '0');
  return *hour * 1h + *minute * 1min + *second * 1s + Duration(ParseInteger(milliseconds).value_or(0));
}

std::optional<Duration> ParseZoneOffset(std::string_view text) {
  if (text.empty() || text == "Z" || text == "z") return 0ms;
  const bool west = ConsumePrefix(text, "-");
  if (!west && !ConsumePrefix(text, "+")) return std::nullopt;
  const std::optional<Duration> offset = TakeTimeOfDay(text);
  if (!offset || !text.empty()) return std::nullopt;
  return west ? -*offset : *offset;
}

}  // namespace

std::optional<Time> FromUnixSeconds(double seconds) {
  constexpr double kYear10000 = 253402300800;
  if (std::isnan(seconds) || seconds < 0 || seconds >= kYear10000) return std::nullopt;
  return Time(Duration(std::llround(seconds * 1000)));
}

double ToSeconds(Duration duration) { return std::chrono::duration<double>(duration).count(); }

std::optional<Time> ParseTime(std::string_view text) {
  if (const std::optional<double> seconds = ParseNumber(text)) return FromUnixSeconds(*seconds);
  const std::optional<Time> date = TakeDate(text);
  if (!date || text.empty()) return date;
  if (!ConsumePrefix(text, "T") && !ConsumePrefix(text, "t") && !ConsumePrefix(text, " ")) {
    return std::nullopt;
  }
  const std::optional<Duration> time_of_day = TakeTimeOfDay(text);
  const std::optional<Duration> offset = ParseZoneOffset(text);
  if (!time_of_day || !offset) return std::nullopt;
  return *date + *time_of_day - *offset;
}

std::string FormatTime(Time time) {
  const auto midnight = std::chrono::floor<std::chrono::days>(time);
  const std::chrono::year_month_day date(midnight);
  const std::chrono::hh_mm_ss clock(time - midnight);
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}Z", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()),
                     clock.hours().count(), clock.minutes().count(), clock.seconds().count());
}

std::optional<Duration> ParseDuration(std::string_view text) {
  if (text.empty()) return std::nullopt;
  double seconds = 0;
  while (!text.empty()) {
    const auto count = ParseNumber(TakeWhile(text, [](char c) { return IsDigit(c) || c == '.'; }));
    const auto* unit = std::ranges::find(kDurationUnits, TakeWhile(text, IsLetter), &DurationUnit::suffix);
    if (!count || unit == kDurationUnits.end()) return std::nullopt;
    seconds += *count * ToSeconds(unit->length);
  }
  if (seconds > ToSeconds(std::chrono::years(100))) return std::nullopt;
  return Duration(std::llround(seconds * 1000));
}

std::string FormatDuration(Duration duration) {
  if (duration == 24h) return "24h";
  if (duration == 0s) return "0s";
  // Weeks are read but not written: "14d" is clearer than "2w".
  for (size_t i = 1; i + 1 < kDurationUnits.size(); ++i) {
    const DurationUnit& large = kDurationUnits[i];
    const DurationUnit& small = kDurationUnits[i + 1];
    if (duration < large.length) continue;
    const std::string text = fmt::format("{}{}", duration / large.length, large.suffix);
    const int64_t rest = duration % large.length / small.length;
    return rest == 0 ? text : fmt::format("{}{}{}", text, rest, small.suffix);
  }
  return fmt::format("{}ms", duration.count());
}

}  // namespace gpuplan
