#pragma once

#include <optional>

#include "base/result.h"
#include "formats/json/view.h"
#include "model/objects.h"

// The fields that several kinds share.
namespace gpuplan {

Labels DecodeLabels(JsonView map);
Result<Metadata> DecodeMetadata(JsonView metadata, bool namespaced);
Result<Resources> DecodeResources(JsonView map);

// A pod spec's request for each resource, as the scheduler counts it.
Result<Resources> EffectiveRequests(JsonView spec);
NodeConstraints DecodeConstraints(JsonView spec);

// When the object was last known to change.
std::optional<Time> NewestTimestamp(JsonView object);

}  // namespace gpuplan
