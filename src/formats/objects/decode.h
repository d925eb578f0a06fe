#pragma once

#include <span>
#include <string_view>

#include "base/result.h"
#include "formats/json/view.h"
#include "model/objects.h"

namespace gpuplan {

// Adds one Kubernetes object to `objects`. Of a kind that has no decoder, only the metadata is kept, and only
// if it could own pods. The error is about this object alone.
Status DecodeObject(std::string_view kind, JsonView object, Detail detail, Objects& objects);

// The bulky parts of objects that no decoder looks at. Some of them can hold secrets.
std::span<const std::string_view> UnreadKeys(Detail detail);

}  // namespace gpuplan
