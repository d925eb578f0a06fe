#pragma once

#include <string>
#include <vector>

#include "analysis/assess/difference.h"
#include "commands/assess/subjects.h"

namespace gpuplan {

struct DiffReport {
  std::vector<AssessedState> states;
  std::vector<aicr::Difference> differences;  // Those to show.
  std::array<int64_t, 3> readings{};          // By Shift, with the counters and without the summary.
  int64_t counters = 0;
  int64_t meaningful = 0;
  bool shows_counters = false;
};

// Its path, or in the summary its name in the current language.
std::string DifferenceName(const aicr::Difference& difference);

std::string DiffOutline();
Json::Object DiffJson(const DiffReport& report);
DataTable DiffTable(const DiffReport& report);
Document DiffDocument(const DiffReport& report, const View& view);

}  // namespace gpuplan
