#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "base/result.h"
#include "base/time.h"

// Calendars, from the system's database of time zones. A zone is a name such as "Asia/Seoul".
namespace gpuplan {

Status CheckTimeZone(const std::string& zone);

// The start of each day of the month, and of the next month.
std::vector<Time> MidnightsOf(std::chrono::year_month month, const std::string& zone);

std::chrono::year_month MonthAt(Time time, const std::string& zone);

}  // namespace gpuplan
