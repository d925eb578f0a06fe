#pragma once

#include <string_view>

#include "base/result.h"
#include "formats/json/view.h"
#include "model/objects.h"

namespace gpuplan {

// Whether only the scheduler's twin reads this. Other API groups have kinds of the same names.
bool IsSchedulingObject(std::string_view kind, JsonView object);

// Adds what the twin needs of an object. Kinds that it does not read are passed over.
Status DecodeForScheduling(std::string_view kind, JsonView object, Objects& objects);

}  // namespace gpuplan
