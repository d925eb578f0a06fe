#pragma once

#include "commands/command.h"

namespace gpuplan {

// Its entry in the help. It has no `run`, since it gives a file and not a result.
const Command& CaptureCommand();

Status RunCapture(const Values& values, const SourceOptions& options, const Settings& settings);

}  // namespace gpuplan
