#pragma once

#include <optional>
#include <string>
#include <vector>

#include "commands/command.h"

namespace gpuplan {

struct Invocation {
  const Command* command = nullptr;
  std::optional<Values> values;
  std::string text;  // With no command: the help or the version, to print.
};

// The flags are made from the command table.
Result<Invocation> ParseCommandLine(std::vector<std::string> arguments);

}  // namespace gpuplan
