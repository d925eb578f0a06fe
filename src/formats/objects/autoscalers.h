#pragma once

#include <optional>
#include <string_view>

#include "base/result.h"
#include "formats/json/view.h"
#include "model/objects.h"

// What decides how many replicas a service has.
namespace gpuplan {

Status DecodeAutoscaler(JsonView json, Objects& objects);
Status DecodeScaledObject(JsonView json, Objects& objects);

// Empty unless it is a controller that rolls its pods, and its spec was read.
std::optional<RolloutStrategy> DecodeRollout(std::string_view kind, JsonView spec);

// The model that a pod's arguments name. Empty if they name none.
std::string ServedModelOf(JsonView pod_spec);

}  // namespace gpuplan
