#pragma once

#include <string>
#include <vector>

#include "commands/command.h"

// What may follow a flag, for completion and the manual.
namespace gpuplan {

// Empty if its values are not from a list.
std::vector<std::string> ChoicesOf(const Command& command, const Parameter& parameter);

enum class PathKind { kNone, kFile, kFolder };
PathKind PathKindOf(const Parameter& parameter);

}  // namespace gpuplan
