#pragma once

#include <algorithm>
#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace gpuplan {

using Duration = std::chrono::milliseconds;
using Time = std::chrono::sys_time<Duration>;

// The times in (start, end].
struct Interval {
  Time start;
  Time end;

  [[nodiscard]] Duration Length() const { return std::max(end - start, Duration::zero()); }
  [[nodiscard]] Interval Within(const Interval& other) const {
    return {std::max(start, other.start), std::min(end, other.end)};
  }
};

// To a multiple of `step` since 1970.
inline Time FloorTo(Time time, Duration step) {
  return time - (time.time_since_epoch() % step + step) % step;
}
inline Time CeilTo(Time time, Duration step) { return FloorTo(time + step - Duration(1), step); }

// Empty outside the years 1970 to 9999.
std::optional<Time> FromUnixSeconds(double seconds);
double ToSeconds(Duration duration);
inline double ToHours(Duration duration) { return ToSeconds(duration) / 3600; }
inline double ToUnixSeconds(Time time) { return ToSeconds(time.time_since_epoch()); }

// RFC 3339, a bare date, or Unix seconds. A time with no zone is UTC.
std::optional<Time> ParseTime(std::string_view text);
// RFC 3339 in UTC, to the second.
std::string FormatTime(Time time);

// "90s", "1h30m", "1.5h", "14d". At most 100 years.
std::optional<Duration> ParseDuration(std::string_view text);
// The two largest units: "2d3h", "45s".
std::string FormatDuration(Duration duration);

}  // namespace gpuplan
