#pragma once

#include <string_view>

#include "base/result.h"
#include "formats/json/view.h"
#include "model/objects.h"

namespace gpuplan {

// What the API server or a scheduler's webhook would refuse, and a decoder lets pass. A misspelt key would
// otherwise be simulated as if it were absent.
Status CheckSpelling(std::string_view kind, JsonView manifest);
Status CheckKueueRules(const Objects& decoded);
Status CheckVolcanoRules(JsonView manifest, const Objects& decoded);

}  // namespace gpuplan
