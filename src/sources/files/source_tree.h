#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace gpuplan::cpu {

struct SourceFile {
  std::string path;  // Under the folder.
  std::vector<std::string> lines;
  int line = 0;  // Of the definition, where one was searched for.
};

// The user's code. A profile's paths only choose among the files that are there, and links are not followed,
// so no profile can make it read anything else.
class SourceTree {
 public:
  static Result<SourceTree> Open(const std::string& folder);

  // The one whose path ends most like this path of the machine that was profiled. Empty at a tie.
  [[nodiscard]] std::optional<SourceFile> Find(std::string_view path) const;
  // For profiles without files: the only place that looks like the definition of a function of this name.
  [[nodiscard]] std::optional<SourceFile> FindDefinition(std::string_view name) const;

 private:
  [[nodiscard]] std::optional<SourceFile> Read(const std::string& path) const;

  std::string folder_;
  std::vector<std::string> paths_;
};

}  // namespace gpuplan::cpu
