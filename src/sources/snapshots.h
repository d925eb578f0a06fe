#pragma once

#include <string>
#include <vector>

#include "model/capture.h"
#include "model/snapshot.h"
#include "sources/options.h"

namespace gpuplan {

// What one input of `assess` or `diff` holds: either of these.
struct SavedState {
  std::vector<aicr::Snapshot> snapshots;
  std::optional<Capture> capture;
};

// A path, - for standard input, or cm://NAMESPACE/NAME in the cluster that the options name.
Result<SavedState> OpenSavedState(const std::string& location, const SourceOptions& options, Notes& notes);
// Text, or gzip or zstd in base64. What it expands to is taken off `bytes_left`.
Result<SavedState> ParseSavedState(std::string_view content, const std::string& name, size_t& bytes_left,
                                   Notes& notes);

}  // namespace gpuplan
