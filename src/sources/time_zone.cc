#include "sources/time_zone.h"

#include <cctz/time_zone.h>

#include <algorithm>

#include "base/text.h"

namespace gpuplan {
namespace {

cctz::time_zone LoadZone(const std::string& name) {
  cctz::time_zone zone;
  cctz::load_time_zone(name, &zone);
  return zone;
}

}  // namespace

Status CheckTimeZone(const std::string& zone) {
  // The library would also take a path, and this name may come from a remote user.
  const auto belongs = [](char c) { return IsLetter(c) || IsDigit(c) || Contains("/_+-", {&c, 1}); };
  const bool is_name =
      !zone.empty() && zone.size() < 64 && IsLetter(zone.front()) && std::ranges::all_of(zone, belongs);
  if (cctz::time_zone loaded; is_name && cctz::load_time_zone(zone, &loaded)) return Ok();
  return BadInput(
      fmt::format("unknown time zone \"{}\"", Excerpt(zone)),
      "Give a name such as UTC, America/New_York or Asia/Seoul, and check that tzdata is installed.");
}

std::vector<Time> MidnightsOf(std::chrono::year_month month, const std::string& zone) {
  const cctz::civil_month first(static_cast<int>(month.year()), static_cast<unsigned>(month.month()));
  std::vector<Time> midnights;
  for (cctz::civil_day day(first); day <= cctz::civil_day(first + 1); ++day) {
    midnights.emplace_back(cctz::convert(day, LoadZone(zone)));
  }
  return midnights;
}

std::chrono::year_month MonthAt(Time time, const std::string& zone) {
  const cctz::civil_second local =
      cctz::convert(std::chrono::floor<std::chrono::seconds>(time), LoadZone(zone));
  return std::chrono::year(static_cast<int>(local.year())) / local.month();
}

}  // namespace gpuplan
