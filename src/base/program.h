#pragma once

#include <string>
#include <string_view>

// How the user calls this program, so that the commands that it prints can be pasted.
namespace gpuplan {

// With argv[0], before any thread starts.
void SetProgramPath(std::string_view path);

// "gpuplan", or "kubectl gpuplan" when it runs as kubectl's plugin.
std::string ProgramName();

// Our own text, with that name in each `gpuplan COMMAND` that stands in backquotes.
std::string AsInvoked(std::string_view text);

}  // namespace gpuplan
