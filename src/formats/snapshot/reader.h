#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "formats/json/view.h"
#include "model/message.h"
#include "model/snapshot.h"

// AICR snapshots of every generation. Sections have today's names, whatever the file calls them.
namespace gpuplan::aicr {

// A snapshot, or the ConfigMap in which the agent leaves one.
bool HoldsSnapshot(JsonView document);
Result<Snapshot> DecodeSnapshot(JsonView document, std::string_view name, Notes& notes);

// YAML or JSON, with one or more of those, alone or in a List.
Result<std::vector<Snapshot>> ReadSnapshots(std::string text, std::string_view name, Notes& notes);

}  // namespace gpuplan::aicr
