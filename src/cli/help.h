#pragma once

#include <string>
#include <vector>

#include "commands/command.h"

namespace gpuplan {

// The table, and the commands that only the command line has.
std::vector<const Command*> CommandLineCommands();

// Such as "-f, --file [CLUSTER=]PATH".
std::string SpellingOf(const Parameter& parameter);
// With its default, and whether it repeats.
std::string HelpOf(const Parameter& parameter);
// Such as "trend FILE.csv [FLAGS]".
std::string UsageOf(const Command& command);

std::string ProgramHelp();
std::string CommandHelp(const Command& command, const std::vector<Parameter>& parameters);

}  // namespace gpuplan
