#pragma once

#include <optional>
#include <string>
#include <vector>

#include "commands/command.h"

namespace gpuplan {

struct Invocation {
  const Command* command = nullptr;
  std::optional<Values> values;
  std::string text;  // With no command: the help, the version or the like, to print.
};

// Its own, then those of the output, of paging and of the sources.
std::vector<Parameter> ParametersOf(const Command& command);

// Those that every command of the table has.
std::vector<Parameter> SharedParameters();

// The flags are made from the command table.
Result<Invocation> ParseCommandLine(std::vector<std::string> arguments);

}  // namespace gpuplan
