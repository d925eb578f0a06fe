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
  bool has_own = false;  // Something besides captures, which name their own clusters.
};
Result<ClusterFiles> ReadClusterFiles(const std::vector<std::string>& paths, Notes& notes);

}  // namespace gpuplan
