#pragma once

#include <string>

#include "formats/text/byte_source.h"
#include "model/capture.h"

// A capture is zstd, with a checksum, over lines of JSON: a header, named sections, and an end mark. Sections
// and keys are all optional, and unknown ones are passed over; only a change that older readers would misread
// raises the version.
namespace gpuplan {

constexpr int kCaptureVersion = 1;

std::string WriteCapture(Capture capture);

// From the decompressed text.
Result<Capture> ReadCapture(ByteSource& text);

}  // namespace gpuplan
