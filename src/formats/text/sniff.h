#pragma once

#include <string>

#include "base/result.h"

namespace gpuplan {

enum class Format { kJson, kYaml, kMetrics, kSmiXml, kSmiCsv, kSmiList, kSmiTopology, kCapture };

struct Sniffed {
  Format format = Format::kJson;
  size_t title_lines = 0;  // Those that stood before the content, such as a pasted prompt.
};

// Recognises a format by the start of a text, and blanks the lines before its content in `head`, so that
// the reader does not see them and line numbers stay right.
Result<Sniffed> Sniff(std::string& head);

// Whether a text that starts so is in columns, and is none of the formats above.
bool LooksLikeTable(std::string head);

}  // namespace gpuplan
