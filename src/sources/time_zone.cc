#include "sources/time_zone.h"

#include <absl/time/time.h>

#include <algorithm>

#include "base/text.h"

namespace gpuplan {
namespace {

absl::TimeZone LoadZone(const std::string& name) {
  absl::TimeZone zone;
  absl::LoadTimeZone(name, &zone);
  return zone;
}

}  // namespace

Status CheckTimeZone(const std::string& zone) {
  // The library would also take a path, and this name may come from a remote user.
  const auto belongs = [](char c) { return IsLetter(c) || IsDigit(c) || Contains("/_+-", {&c, 1}); };
  const bool is_name =
      !zone.empty() && zone.size() < 64 && IsLetter(zone.front()) && std::ranges::all_of(zone, belongs);
  if (absl::TimeZone loaded; is_name && absl::LoadTimeZone(zone, &loaded)) return Ok();
  return BadInput(
      fmt::format("unknown time zone \"{}\"", Excerpt(zone)),
      "Give a name such as UTC, America/New_York or Asia/Seoul, and check that tzdata is installed.");
}

std::vector<Time> MidnightsOf(std::chrono::year_month month, const std::string& zone) {
  const absl::CivilMonth first(static_cast<int>(month.year()), static_cast<unsigned>(month.month()));
  std::vector<Time> midnights;
  for (absl::CivilDay day(first); day <= absl::CivilDay(first + 1); ++day) {
    midnights.emplace_back(std::chrono::seconds(absl::ToUnixSeconds(absl::FromCivil(day, LoadZone(zone)))));
  }
  return midnights;
}

std::chrono::year_month MonthAt(Time time, const std::string& zone) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(time.time_since_epoch());
  const absl::CivilMonth local = absl::ToCivilMonth(absl::FromUnixSeconds(seconds.count()), LoadZone(zone));
  return std::chrono::year(static_cast<int>(local.year())) / local.month();
}

}  // namespace gpuplan
