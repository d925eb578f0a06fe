#include "commands/command.h"
#include "sources/files/dumps.h"
#include "sources/files/file.h"

namespace gpuplan {

Result<std::vector<Content>> ContentsOf(const Request& request, std::string_view parameter) {
  const std::string flag = fmt::format("--{}", parameter);
  std::vector<Content> contents;
  for (std::string& value : request.values.All(parameter)) {
    if (!request.reads_files) {
      contents.push_back({flag, std::move(value)});
      continue;
    }
    if (value == "-" && Has(request.values.All("file"), "-")) {
      return BadInput(flag + ": standard input can be read only once", "Save one of them to a file.");
    }
    ASSIGN_OR_RETURN(const std::vector<std::string> paths, InContext(flag, ManifestPaths(value)));
    for (const std::string& path : paths) {
      ASSIGN_OR_RETURN(std::string text, InContext(flag, ReadTextFile(path)));
      contents.push_back({path == "-" ? "standard input" : path, std::move(text)});
    }
  }
  return contents;
}

}  // namespace gpuplan
