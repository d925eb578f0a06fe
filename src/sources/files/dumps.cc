#include "sources/files/dumps.h"

#include <algorithm>
#include <filesystem>

#include "base/text.h"
#include "formats/profiles/read.h"
#include "formats/text/sniff.h"
#include "formats/text/text_source.h"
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
                                      Detail detail, ClusterFiles& files, Notes& notes) {
  const std::string name = path == "-" ? "standard input" : path;
  Result<FileSource> file = FileSource::Open(path);
  if (!file) return tl::unexpected(DumpError{file.error().In(name)});
  tl::expected<Dump, DumpError> dump = ReadDump(*file, {name, MachineOf(path, siblings)}, detail, notes);
  if (!dump) return tl::unexpected(DumpError{dump.error().error.In(name), dump.error().foreign});
  if (dump->capture) files.captures.push_back(*std::move(dump->capture));
  Append(files.snapshots, std::move(dump->snapshots));
  files.has_own |= !dump->capture;
  files.objects.Merge(std::move(dump->objects));
  if (!dump->series.empty()) files.series.push_back(std::move(dump->series));
  return {};
}

// A folder may hold other things, such as a README. A damaged dump in it is still an error.
Status AddFolder(const std::string& folder, Detail detail, ClusterFiles& files, Notes& notes) {
  ASSIGN_OR_RETURN(const std::vector<std::string> paths, FilesUnder(folder));
  std::vector<std::string> passed_over;
  for (const std::string& path : paths) {
    const auto added = AddFile(path, paths, detail, files, notes);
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

bool CanBeReadAgain(const std::string& path) {
  std::error_code ignored;
  return path != "-" && (fs::is_regular_file(path, ignored) || fs::is_directory(path, ignored));
}

bool IsTableFile(const std::string& path) {
  Result<FileSource> file = CanBeReadAgain(path) ? FileSource::Open(path) : BadInput("");
  if (!file) return false;
  Result<TextSource> text = TextSource::Open(*file);
  return text && LooksLikeTable(text->Head());
}

bool IsProfileFile(const std::string& path) {
  Result<FileSource> file = CanBeReadAgain(path) ? FileSource::Open(path) : BadInput("");
  return file && cpu::LooksLikeProfile(*file);
}

Result<std::vector<std::string>> ManifestPaths(const std::string& path) {
  if (std::error_code ignored; !fs::is_directory(path, ignored)) return std::vector{path};
  ASSIGN_OR_RETURN(std::vector<std::string> paths, FilesUnder(path));
  std::erase_if(paths, [](const fs::path& file) {
    return !Has(std::array{".yaml", ".yml", ".json"}, Lower(file.extension().string()));
  });
  if (paths.empty()) {
    return BadInput(fmt::format("{}: the folder holds no YAML or JSON file", path), "Check the path.");
  }
  return paths;
}

Result<std::string> CanonicalFolder(const std::string& path) {
  std::error_code error;
  const fs::path folder = fs::canonical(path, error);
  if (error || !fs::is_directory(folder, error)) {
    return BadInput(fmt::format("{} is not a folder", path), "Check the path.");
  }
  return folder.string();
}

// One answer for what is outside and what does not exist, so that it tells nothing about the rest of the
// disk.
Result<std::string> ResolveUnder(const std::vector<std::string>& folders, const std::string& path) {
  const auto is_allowed = [&](const std::string& file) {
    std::error_code error;
    const fs::path real = fs::canonical(file, error);
    return !error && std::ranges::any_of(folders, [&](const fs::path& folder) {
      return std::ranges::mismatch(folder, real).in1 == folder.end();
    });
  };
  for (const std::string& folder : folders) {
    std::error_code error;
    std::string real = fs::canonical(fs::path(folder) / path, error).string();
    if (error || !is_allowed(real) || !CanBeReadAgain(real)) continue;
    const Result<std::vector<std::string>> inside =
        fs::is_directory(real, error) ? FilesUnder(real) : std::vector<std::string>();
    if (inside && std::ranges::all_of(*inside, is_allowed)) return real;
  }
  return BadInput(
      fmt::format("\"{}\" is not a file or folder that may be read", Excerpt(path, 200)),
      fmt::format("Give one that is under {}, and has no link to anywhere else.", Join(folders, " or ")));
}

Result<ClusterFiles> ReadClusterFiles(const std::vector<std::string>& paths, Detail detail, Notes& notes) {
  ClusterFiles files;
  for (const std::string& path : paths) {
    if (std::error_code ignored; fs::is_directory(path, ignored)) {
      RETURN_IF_ERROR(AddFolder(path, detail, files, notes));
    } else if (const auto added = AddFile(path, paths, detail, files, notes); !added) {
      return Failure(added.error().error);
    }
  }

  return files;
}

}  // namespace gpuplan
