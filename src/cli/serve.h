#pragma once

#include "commands/command.h"

// The two commands that keep running.
namespace gpuplan {

const Command& ServeCommand();
Status RunServe(const Values& values, const SourceOptions& options, const Settings& settings);

const Command& McpCommand();
Status RunMcp(const Values& values, const SourceOptions& options, const Settings& settings);

}  // namespace gpuplan
