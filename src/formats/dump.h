#pragma once

#include <string_view>
#include <vector>

#include "formats/metrics/raw_series.h"
#include "formats/text/byte_source.h"
#include "model/message.h"
#include "model/objects.h"

namespace gpuplan {

// What one input holds.
struct Dump {
  Objects objects;
  std::vector<RawSeries> series;  // Only of the metrics that a signal is made from.
};

struct DumpError {
  Error error;
  bool foreign = false;  // The input is some other kind of file, as opposed to a damaged one of ours.
};

// Reads Kubernetes objects, an exporter's scrape or Prometheus API replies, recognised by their content.
// `name` is for the notes.
tl::expected<Dump, DumpError> ReadDump(ByteSource& bytes, std::string_view name, Notes& notes);

}  // namespace gpuplan
