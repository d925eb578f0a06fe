#pragma once

#include <string>
#include <vector>

#include "formats/dump.h"

namespace gpuplan {

// Reads one cluster's inputs: files, folders or "-". The series stay apart by file, since each file was
// taken at its own moment.
struct ClusterFiles {
  Objects objects;
  std::vector<std::vector<RawSeries>> series;
  std::vector<Capture> captures;
  std::vector<std::shared_ptr<const aicr::Snapshot>> snapshots;
  bool has_own = false;  // Something besides captures, which name their own clusters.
};
Result<ClusterFiles> ReadClusterFiles(const std::vector<std::string>& paths, Detail detail, Notes& notes);

// The path itself, or if it is a folder, the YAML and JSON files under it.
Result<std::vector<std::string>> ManifestPaths(const std::string& path);

// A regular file or a folder, as opposed to a pipe.
bool CanBeReadAgain(const std::string& path);

// By the start of its text. False of a pipe, which looking would use up.
bool IsTableFile(const std::string& path);
bool IsProfileFile(const std::string& path);

Result<std::string> CanonicalFolder(const std::string& path);
// The canonical path, if reading it reads nothing outside these canonical folders, by links or otherwise. A
// relative one is taken from the first of them that has it.
Result<std::string> ResolveUnder(const std::vector<std::string>& folders, const std::string& path);

}  // namespace gpuplan
