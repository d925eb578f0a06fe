#pragma once

#include <string>

#include "formats/json/json.h"

namespace gpuplan {

// gpuplan(1), in roff.
std::string ManPage();

// The command table with its routes and tools, for scripts/reference.py and the tests. It is no stable API.
Json DescribeProgram();

}  // namespace gpuplan
