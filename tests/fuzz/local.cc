#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "fuzz/support.h"
#include "fuzz/targets.h"
#include "server/guard.h"
#include "sources/files/saved_rate.h"
#include "sources/files/source_tree.h"
#include "sources/history/cluster_label.h"

namespace gpuplan::fuzz {
namespace {

// A repository of its own, so that no search for instructions leaves it.
class ScratchRepository {
 public:
  ScratchRepository() : path_(std::filesystem::temp_directory_path() / "gpuplan-fuzz-XXXXXX") {
    Require(mkdtemp(path_.data()) != nullptr, "a temporary folder can be made");
    std::filesystem::create_directory(path_ + "/.git");
  }
  ScratchRepository(const ScratchRepository&) = delete;
  ScratchRepository& operator=(const ScratchRepository&) = delete;
  ~ScratchRepository() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] const std::string& Path() const { return path_; }
  void Write(const char* name, std::string_view text) const {
    std::ofstream(path_ + "/" + name, std::ios::binary) << text;
  }

 private:
  std::string path_;
};

void TryGuard(const ScratchRepository& folder, std::string_view input, const std::string& first_line) {
  folder.Write("tokens", input);
  const std::vector<Parameter> parameters = Guard::Parameters();
  const ListenAddress loopback{.is_loopback = true};
  Succeeded(Guard::From(Values(parameters, {{"listen-token-file", {folder.Path() + "/tokens"}}}), loopback));
  Succeeded(Guard::From(Values(parameters, {{"listen-trusted-proxy", {"127.0.0.1"}},
                                            {"listen-group", {first_line}},
                                            {"listen-host", {first_line}}}),
                        loopback));
}

void TrySavedRate(const ScratchRepository& folder, std::string_view input) {
  constexpr double kNewRate = 0.125;
  folder.Write("AGENTS.md", input);
  if (const auto saved = cpu::ReadSavedRate(folder.Path()); Succeeded(saved)) {
    Require(std::isfinite(saved->value_or(cpu::SavedRate()).dollars), "a saved rate is finite");
  }
  const Result<cpu::EditedFile> edited = cpu::WithSavedRate(folder.Path(), kNewRate);
  if (!Succeeded(edited)) return;
  folder.Write("AGENTS.md", edited->text);
  const auto again = cpu::ReadSavedRate(folder.Path());
  Require(again && again->value_or(cpu::SavedRate()).dollars == kNewRate, "a rate is read as it is saved");
}

void TrySources(const ScratchRepository& folder, std::string_view input, const std::string& first_line) {
  folder.Write("main.go", input);
  const Result<cpu::SourceTree> tree = cpu::SourceTree::Open(folder.Path());
  if (!Succeeded(tree)) return;
  for (const auto& file : {tree->Find(first_line), tree->FindDefinition(first_line)}) {
    Require(!file || (file->path == "main.go" && file->line <= std::ssize(file->lines)),
            "a listing is of a file that is there");
  }
}

}  // namespace

// Small files and values of the user's own machine. The first line is also a flag's value, a path and a
// function's name.
void FuzzLocal(std::string_view input) {
  static const ScratchRepository kFolder;
  const std::string first_line(input.substr(0, input.find('\n')));
  Succeeded(ParseSelector(first_line));
  TryGuard(kFolder, input, first_line);
  TrySavedRate(kFolder, input);
  TrySources(kFolder, input, first_line);
}

}  // namespace gpuplan::fuzz
