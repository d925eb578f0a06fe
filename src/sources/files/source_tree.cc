#include "sources/files/source_tree.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/collections.h"
#include "base/text.h"
#include "sources/files/dumps.h"
#include "sources/files/file.h"

namespace gpuplan::cpu {
namespace {

constexpr size_t kMostSourceFiles = 200'000;
constexpr size_t kMostSearchedFiles = 20'000;
constexpr size_t kLargestSourceFile = 4 * limits::kMiB;
constexpr auto kSourceExtensions = std::to_array<std::string_view>(
    {".c",   ".cc",  ".cpp", ".cxx", ".h",   ".hh",   ".hpp", ".cu",    ".rs", ".go", ".py", ".pyx", ".js",
     ".mjs", ".cjs", ".jsx", ".ts",  ".tsx", ".java", ".kt",  ".scala", ".cs", ".fs", ".rb", ".php"});

size_t CommonEnding(std::string_view a, std::string_view b) {
  const std::vector<std::string_view> first = Split(a, '/');
  const std::vector<std::string_view> second = Split(b, '/');
  return static_cast<size_t>(
      std::mismatch(first.rbegin(), first.rend(), second.rbegin(), second.rend()).first - first.rbegin());
}

// A type or a keyword, the name, its parameters, and no semicolon after them.
bool Defines(std::string_view line, std::string_view name) {
  line = Trim(line);
  const size_t at = line.find(name);
  if (at == 0 || at == std::string_view::npos || !Contains(" :*&", line.substr(at - 1, 1))) return false;
  const std::string_view before = line.substr(0, at);
  const std::string_view after = line.substr(at + name.size());
  const bool is_statement =
      before.find_first_of("=.{/#") != std::string_view::npos || before.starts_with("return") ||
      (Contains(before, "(") && !before.starts_with("func ") && !Contains(before, "__attribute__"));
  return (after.starts_with('(') || after.starts_with('<')) && !is_statement && !line.ends_with(';');
}

}  // namespace

Result<SourceTree> SourceTree::Open(const std::string& folder) {
  namespace fs = std::filesystem;
  SourceTree tree;
  ASSIGN_OR_RETURN(tree.folder_, CanonicalFolder(folder));
  std::error_code error;
  fs::recursive_directory_iterator at(tree.folder_, fs::directory_options::skip_permission_denied, error);
  for (; !error && at != fs::end(at) && tree.paths_.size() < kMostSourceFiles; at.increment(error)) {
    const std::string name = at->path().filename();
    if (name.starts_with('.') || name == "node_modules" || name == "site-packages") {
      at.disable_recursion_pending();
    }
    std::error_code ignored;
    if (fs::is_regular_file(at->symlink_status(ignored)) &&
        Has(kSourceExtensions, at->path().extension().string())) {
      tree.paths_.push_back(at->path().lexically_relative(tree.folder_));
    }
  }
  std::ranges::sort(tree.paths_);
  return tree;
}

std::optional<SourceFile> SourceTree::Read(const std::string& path) const {
  const Result<std::string> text = ReadLongTextFile(folder_ + "/" + path, kLargestSourceFile);
  if (!text) return std::nullopt;
  SourceFile file{path};
  for (std::string_view line : Split(*text, '\n')) {
    ConsumeSuffix(line, "\r");
    file.lines.push_back(ReplaceAll(line, "\t", "    "));
  }
  return file;
}

std::optional<SourceFile> SourceTree::Find(std::string_view path) const {
  const std::string* best = nullptr;
  std::pair<size_t, bool> most = {0, true};
  for (const std::string& each : paths_) {
    // Of two that end alike, the one that is matched whole.
    const std::pair score(CommonEnding(each, path), path == each || path.ends_with("/" + each));
    if (score >= most) best = score > most ? &each : nullptr;
    most = std::max(most, score);
  }
  return best != nullptr ? Read(*best) : std::nullopt;
}

std::optional<SourceFile> SourceTree::FindDefinition(std::string_view name) const {
  std::optional<SourceFile> found;
  for (size_t i = 0; i < std::min(paths_.size(), kMostSearchedFiles) && !name.empty(); ++i) {
    std::optional<SourceFile> file = Read(paths_[i]);
    if (!file) continue;
    const auto line =
        std::ranges::find_if(file->lines, [&](const std::string& each) { return Defines(each, name); });
    if (line == file->lines.end()) continue;
    if (found) return std::nullopt;
    file->line = static_cast<int>(line - file->lines.begin()) + 1;
    found = std::move(file);
  }
  return found;
}

}  // namespace gpuplan::cpu
