#pragma once

#include <string>
#include <vector>

#include "commands/command.h"

namespace gpuplan {

std::string ProgramHelp();
std::string CommandHelp(const Command& command, const std::vector<Parameter>& parameters);

}  // namespace gpuplan
