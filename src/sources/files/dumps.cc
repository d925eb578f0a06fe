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
  if (error)
    return BadInput(fmt::format("{}: {}", folder, error.message()), "Check the folder's permissions.");
  std::ranges::sort(files);
  return files;
}

tl::expected<void, DumpError> AddFile(const std::string& path, ClusterFiles& files, Notes& notes) {
  const std::string name = path == "-" ? "standard input" : path;
  Result<FileSource> file = FileSource::Open(path);
  if (!file) return tl::unexpected(DumpError{file.error().In(name)});
  tl::expected<Dump, DumpError> dump = ReadDump(*file, name, notes);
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
    const auto added = AddFile(path, files, notes);
    if (!added && !added.error().foreign) return Failure(added.error().error);
    if (!added) passed_over.push_back(path);
  }
  if (passed_over.size() == paths.size()) {
    return BadInput(fmt::format("{}: the folder holds no objects and no metrics", folder), "Check the path.");
  }
  if (!passed_over.empty())
    notes.Warn("note.files-passed-over", {{"count", passed_over.size()}, {"names", JoinSome(passed_over)}});
  return Ok();
}

}  // namespace

Result<ClusterFiles> ReadClusterFiles(const std::vector<std::string>& paths, Notes& notes) {
  ClusterFiles files;
  for (const std::string& path : paths) {
    if (std::error_code ignored; fs::is_directory(path, ignored)) {
      RETURN_IF_ERROR(AddFolder(path, files, notes));
    } else if (const auto added = AddFile(path, files, notes); !added) {
      return Failure(added.error().error);
    }
  }

  return files;
}

}  // namespace gpuplan
