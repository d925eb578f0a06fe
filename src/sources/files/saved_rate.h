#pragma once

#include <optional>
#include <string>

#include "base/result.h"

// The line "zymtrace-vcpu-rate: $0.04/vCPU-hour" in a repository's instructions for assistants.
namespace gpuplan::cpu {

struct SavedRate {
  std::string path;
  double dollars = 0;
};

// From AGENTS.md or CLAUDE.md, in this folder or above it in its repository.
Result<std::optional<SavedRate>> ReadSavedRate(const std::string& folder);

struct EditedFile {
  std::string path;
  std::string text;
};

// The file that has the line, else the nearest of the two, else a new AGENTS.md, with the line set.
Result<EditedFile> WithSavedRate(const std::string& folder, double dollars);

}  // namespace gpuplan::cpu
