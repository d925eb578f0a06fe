#include "sources/files/dumps.h"

#include <algorithm>
#include <filesystem>

#include "base/text.h"
#include "sources/files/file.h"

namespace gpuplan {
namespace {

namespace fs = std::filesystem;

// Hidden files and folders are left out, and links to folders are not followed.
Result<std::vector<std::string>> FilesUnder(const std::string& folder) {
  std::vector<std::string> files;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    std::error_code broken_link;
    if (entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file(broken_link)) {
      files.push_back(entry->path().string());
    }
  }
  if (error) {
    return BadInput(fmt::format("{}: {}", folder, error.message()), "Check the folder's permissions.");
  }
  std::ranges::sort(files);
  return files;
}

// "dumps/node-7.topo.txt" is of node-7. Where several folders hold a file of one name, each folder is a
// machine.
std::string MachineOf(const fs::path& path, const std::vector<std::string>& siblings) {
  const std::string name = path.filename().string();
  const std::string ending_in_name = "/" + name;
  const auto is_namesake = [&](const std::string& other) {
    return other.ends_with(ending_in_name) && fs::path(other).lexically_normal() != path.lexically_normal();
  };
  if (path.has_parent_path() && std::ranges::any_of(siblings, is_namesake)) {
    return path.parent_path().filename().string();
  }
  std::string_view stem = name;
  for (const std::string_view ending :
       {".gz", ".zst", ".xml", ".csv", ".txt", ".json", ".topo", "-topo", ".smi", "-smi"}) {
    if (Lower(stem).ends_with(ending)) stem.remove_suffix(ending.size());
  }
  return std::string(stem);
}

tl::expected<void, DumpError> AddFile(const std::string& path, const std::vector<std::string>& siblings,
                                      ClusterFiles& files, Notes& notes) {
  const std::string name = path == "-" ? "standard input" : path;
  Result<FileSource> file = FileSource::Open(path);
  if (!file) return tl::unexpected(DumpError{file.error().In(name)});
  tl::expected<Dump, DumpError> dump = ReadDump(*file, {name, MachineOf(path, siblings)}, notes);
  if (!dump) return tl::unexpected(DumpError{dump.error().error.In(name), dump.error().foreign});
  if (dump->capture) files.captures.push_back(*std::move(dump->capture));
  files.has_own |= !dump->capture;
  files.objects.Merge(std::move(dump->objects));
  if (!dump->series.empty()) files.series.push_back(std::move(dump->series));
  return {};
}

// A folder may hold other things, such as a README. A damaged dump in it is still an error.
Status AddFolder(const std::string& folder, ClusterFiles& files, Notes& notes) {
  ASSIGN_OR_RETURN(const std::vector<std::string> paths, FilesUnder(folder));
  std::vector<std::string> passed_over;
  for (const std::string& path : paths) {
    const auto added = AddFile(path, paths, files, notes);
    if (!added && !added.error().foreign) return Failure(added.error().error);
    if (!added) passed_over.push_back(path);
  }
  if (passed_over.size() == paths.size()) {
    return BadInput(fmt::format("{}: the folder holds no objects and no metrics", folder), "Check the path.");
  }
  if (!passed_over.empty()) {
    notes.Warn("note.files-passed-over", {{"count", passed_over.size()}, {"names", JoinSome(passed_over)}});
  }
  return Ok();
}

}  // namespace

Result<ClusterFiles> ReadClusterFiles(const std::vector<std::string>& paths, Notes& notes) {
  ClusterFiles files;
  for (const std::string& path : paths) {
    if (std::error_code ignored; fs::is_directory(path, ignored)) {
      RETURN_IF_ERROR(AddFolder(path, files, notes));
    } else if (const auto added = AddFile(path, paths, files, notes); !added) {
      return Failure(added.error().error);
    }
  }

  return files;
}

}  // namespace gpuplan
