#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "base/time.h"

// The clock, the environment and other programs.
namespace gpuplan {

Time Now();

// Empty if it is not set.
std::string Environment(const char* name);

struct Program {
  std::vector<std::string> argv;  // Run without a shell; argv[0] is searched for on PATH.
  std::vector<std::string> env;   // NAME=VALUE, on top of ours.
  bool interactive = false;       // It gets our stdin, and no time limit.
  std::string if_missing;         // The remedy when there is no such program.
};

// What the program prints. Its stderr goes to ours.
Result<std::string> RunProgram(const Program& program, Duration timeout);

}  // namespace gpuplan
