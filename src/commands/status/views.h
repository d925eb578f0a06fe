#pragma once

#include <string>
#include <vector>

#include "commands/status/picture.h"

namespace gpuplan::status {

// The picture, cut to the matters that were asked for, with the commands that show more.
struct Briefing {
  Picture picture;
  size_t left_out = 0;
  std::vector<std::string> commands;  // Of the matters.
  std::map<Area, std::string> area_commands;
  std::string doctor_command;
};

Json::Object BriefingJson(const Briefing& briefing);
std::string BriefingOutline();
DataTable BriefingTable(const Briefing& briefing);
Document BriefingDocument(const Briefing& briefing, const View& view);

// The one sentence that sums it up.
std::string Conclusion(const Briefing& briefing);

}  // namespace gpuplan::status
