#pragma once

#include <string>
#include <vector>

#include "formats/metrics/raw_series.h"
#include "formats/text/byte_source.h"
#include "model/capture.h"
#include "model/message.h"
#include "model/objects.h"

namespace gpuplan {

// What one input holds.
struct Dump {
  Objects objects;
  std::optional<Capture> capture;
  std::vector<std::shared_ptr<const aicr::Snapshot>> snapshots;
  std::vector<RawSeries> series;  // Only of the metrics that a signal is made from.
};

struct DumpName {
  std::string shown;    // In the notes.
  std::string machine;  // For formats that do not name theirs.
};

struct DumpError {
  Error error;
  bool foreign = false;  // The input is some other kind of file, as opposed to a damaged one of ours.
};

// Reads Kubernetes objects, an exporter's scrape, Prometheus API replies, nvidia-smi's output or a capture,
// recognised by their content.
tl::expected<Dump, DumpError> ReadDump(ByteSource& bytes, const DumpName& name, Detail detail, Notes& notes);

}  // namespace gpuplan
