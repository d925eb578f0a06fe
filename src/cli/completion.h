#pragma once

#include <string>
#include <vector>

#include "base/result.h"

namespace gpuplan {

// What `completion SHELL` prints. The scripts only call Complete, so they stay right across upgrades.
Result<std::string> CompletionScript(const std::vector<std::string>& arguments);
std::string CompletionHelp();

// The ways to finish the last of the words, in the form that kubectl asks of a plugin: a line of
// VALUE<tab>MEANING for each, then ":0" to complete files, ":16" folders, or ":4" nothing more.
// The values for --flag=VALUE come without the flag. No cluster is contacted.
std::string Complete(std::vector<std::string> words);

}  // namespace gpuplan
