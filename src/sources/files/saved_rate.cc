#include "sources/files/saved_rate.h"

#include <filesystem>
#include <vector>

#include "base/limits.h"
#include "base/text.h"
#include "formats/text/text_source.h"
#include "sources/files/file.h"

namespace gpuplan::cpu {
namespace {

constexpr std::string_view kRateKey = "zymtrace-vcpu-rate";

struct Instructions {
  std::string path;
  std::string text;
  size_t at = std::string::npos;  // Of the key, where a line starts with it.

  [[nodiscard]] bool HasRate() const { return at != std::string::npos; }
  [[nodiscard]] std::string_view Line() const {
    return std::string_view(text).substr(at, text.find_first_of("\r\n", at) - at);
  }
};

// Markdown may put a bullet or emphasis before it. A sentence that only mentions it does not count.
size_t FindRateKey(std::string_view text) {
  for (const std::string_view line : Split(text, '\n')) {
    const std::string_view rest = line.substr(std::min(line.find_first_not_of(" \t-*+>`#<!"), line.size()));
    if (rest.starts_with(kRateKey) && Contains(rest, ":")) {
      return static_cast<size_t>(rest.data() - text.data());
    }
  }
  return std::string::npos;
}

// The nearest first.
Result<std::vector<Instructions>> InstructionsFrom(const std::string& folder) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  std::vector<fs::path> folders = {fs::weakly_canonical(fs::absolute(folder, ignored), ignored)};
  while (!fs::exists(folders.back() / ".git", ignored) && folders.back().has_relative_path()) {
    folders.push_back(folders.back().parent_path());
  }
  if (!fs::exists(folders.back() / ".git", ignored)) folders.resize(1);
  std::vector<Instructions> all;
  for (const fs::path& each : folders) {
    for (const char* name : {"AGENTS.md", "CLAUDE.md"}) {
      if (!fs::is_regular_file(each / name, ignored)) continue;
      ASSIGN_OR_RETURN(const std::string text, ReadTextFile(each / name));
      all.push_back({each / name, text, FindRateKey(text)});
    }
  }
  return all;
}

}  // namespace

Result<std::optional<SavedRate>> ReadSavedRate(const std::string& folder) {
  ASSIGN_OR_RETURN(const std::vector<Instructions> all, InstructionsFrom(folder));
  const auto file = std::ranges::find_if(all, &Instructions::HasRate);
  if (file == all.end()) return std::nullopt;
  std::string_view value = file->Line().substr(file->Line().find(':') + 1);
  value.remove_prefix(std::min(value.find_first_not_of(" \t*`$"), value.size()));
  const std::optional<double> dollars = ParseNumber(value.substr(0, value.find_first_of("/ *`")));
  if (dollars > 0 && dollars < 1e6) return SavedRate{file->path, dollars.value_or(0)};
  return BadInput(fmt::format("{}: \"{}\" has no price", file->path, Excerpt(file->Line())),
                  fmt::format("Write it as `{}: $0.04/vCPU-hour`, or give --vcpu-rate.", kRateKey));
}

Result<EditedFile> WithSavedRate(const std::string& folder, double dollars) {
  ASSIGN_OR_RETURN(std::vector<Instructions> all, InstructionsFrom(folder));
  all.push_back({std::filesystem::path(folder) / "AGENTS.md"});
  const auto with_rate = std::ranges::find_if(all, &Instructions::HasRate);
  Instructions& file = with_rate != all.end() ? *with_rate : all.front();
  const std::string line = fmt::format("{}: ${}/vCPU-hour", kRateKey, dollars);
  if (file.HasRate()) {
    const size_t start = file.text.rfind('\n', file.at) + 1;
    file.text.replace(start, file.at - start + file.Line().size(), line);
  } else {
    const char* ending = Contains(file.text, "\r\n") ? "\r\n" : "\n";
    file.text += (file.text.empty() || file.text.ends_with('\n') ? "" : ending) + line + ending;
  }
  // With zeros or a second byte-order mark in it, it would be taken for another encoding once it is written.
  StringSource written(file.text);
  if (ReadAllText(written, limits::kObjectBytes).value_or("") != file.text) {
    return BadInput(fmt::format("{}: it is not plain text, so the rate cannot be added to it", file.path),
                    "Save it as UTF-8, and try again.");
  }
  return EditedFile{file.path, file.text};
}

}  // namespace gpuplan::cpu
