#pragma once

#include <string>
#include <vector>

#include "commands/command.h"

namespace gpuplan {

// The table, and the commands that only the command line has.
std::vector<const Command*> CommandLineCommands();

std::string ProgramHelp();
std::string CommandHelp(const Command& command, const std::vector<Parameter>& parameters);

}  // namespace gpuplan
