#pragma once

#include <string>
#include <vector>

#include "commands/parameters.h"
#include "model/settings.h"
#include "sources/options.h"

// `capture` saves inputs and answers no question, so it is outside the command table.
namespace gpuplan {

std::vector<Parameter> CaptureParameters();

struct CaptureFile {
  std::string bytes;
  std::string summary;
  std::vector<std::string> warnings;
  bool complete = true;
};
Result<CaptureFile> MakeCapture(const Values& values, const SourceOptions& options, const Settings& settings);

}  // namespace gpuplan
