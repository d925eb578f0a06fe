#pragma once

#include <optional>

#include "base/result.h"
#include "formats/json/view.h"
#include "model/objects.h"

// The fields that several kinds share.
namespace gpuplan {

Labels DecodeLabels(JsonView map);
Result<Metadata> DecodeMetadata(JsonView metadata, bool namespaced);
Result<int64_t> DecodeAmount(std::string_view resource, JsonView value);
Result<Resources> DecodeResources(JsonView map);

// Cut to that range.
std::optional<int64_t> Int32In(JsonView field);
Result<int64_t> DecodeCount(JsonView map, std::string_view key, int64_t fallback);
// Absent unless the object has that condition, and it holds.
JsonView TrueCondition(JsonView object, std::string_view type);
// An unknown key is an error that suggests the nearest.
Status CheckKeys(JsonView map, const std::vector<std::string>& known);

// When the object was last known to change.
std::optional<Time> NewestTimestamp(JsonView object);

}  // namespace gpuplan
