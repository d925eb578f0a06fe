#pragma once

#include <string>
#include <vector>

#include "commands/command.h"

namespace gpuplan {

// "plan/alerts" for `plan alerts`.
std::string RouteOf(const Command& command);

// Its remote parameters, with those that choose the format and the language.
std::vector<Parameter> ApiParameters(const Command& command);

Json OpenApiDocument();

}  // namespace gpuplan
