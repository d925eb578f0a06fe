#include "fleet/join.h"
#include "formats/capture/capture_file.h"
#include "formats/capture/redact.h"
#include "formats/text/text_source.h"
#include "fuzz/support.h"
#include "fuzz/targets.h"
#include "sources/files/captured.h"

namespace gpuplan::fuzz {
namespace {

Capture Reopened(const std::string& file) {
  StringSource bytes(file);
  Result<TextSource> text = TextSource::Open(bytes);
  Require(text.has_value(), "a capture can be decompressed");
  Result<Capture> capture = ReadCapture(*text);
  Require(capture.has_value(), "a capture can be read");
  return *std::move(capture);
}

}  // namespace

// The text inside a capture. FuzzDocuments has the compression.
void FuzzCaptures(std::string_view input) {
  StringSource source(input);
  Result<Capture> capture = ReadCapture(source);
  if (!Succeeded(capture)) return;

  // The first writing may round figures and drop what is unknown.
  const std::string once = WriteCapture(Reopened(WriteCapture(*capture)));
  Require(WriteCapture(Reopened(once)) == once, "a capture is read as it is written");

  const Time clock = capture->clock.value_or(Time());
  for (ClusterInputs cluster : capture->clusters) {
    CapturedHistory history(cluster, clock, false);
    cluster.latest = ReadEverything(history, clock);
    cluster.objects.Normalize();
    Notes notes;
    JoinCluster(cluster, Settings(), clock, notes);
  }
  Redact(*capture, "team");
}

}  // namespace gpuplan::fuzz
