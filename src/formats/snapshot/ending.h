#pragma once

#include <string_view>

#include "base/result.h"
#include "model/snapshot.h"

namespace gpuplan::aicr {

// JSON that was cut does not parse, so its end needs no check.
enum class TextEnd { kClosed, kAfterLine, kMidLine };
TextEnd EndOf(std::string_view text);

// How many fewer there are than the summary counts. With no labels at all they are unknown, and none lack.
int64_t LackingLabels(const Snapshot& snapshot);

Failure CutShort(std::string_view sign);

// YAML that is cut off is often still valid. But the collector sorts each section, so one that stops before
// a key that it always writes was cut.
Status CheckEnding(const Snapshot& snapshot, std::string_view last_section, bool ends_in_mid_line);

// Whether the collector writes more after this section. The file was then cut, or a part of it taken out.
bool EndsEarly(const Snapshot& snapshot, std::string_view last_section);

}  // namespace gpuplan::aicr
