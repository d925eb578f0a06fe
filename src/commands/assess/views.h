#pragma once

#include <string>

#include "analysis/assess/assessment.h"
#include "commands/assess/subjects.h"

namespace gpuplan {

struct AssessReport {
  std::string name;
  SharedSnapshot snapshot;
  aicr::Assessment assessment;
  std::string intent;
  std::string recipe;                     // The command.
  std::optional<aicr::Entries> readings;  // Those of --path, by their whole paths.
};

// In the current language. Empty if it is unknown.
std::string SeenInWords(const aicr::Seen& seen);

std::string AssessOutline();
Json::Object AssessJson(const AssessReport& report);
DataTable AssessTable(const AssessReport& report);
Document AssessDocument(const AssessReport& report, const View& view);

}  // namespace gpuplan
