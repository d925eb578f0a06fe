#pragma once

#include <string_view>

#include "base/result.h"
#include "model/change.h"

// What a user wrote to be tried. Unlike a dump's, one bad record here is an error: the rest would be
// another change.
namespace gpuplan {

// YAML or JSON, in any number of documents and lists.
Status ReadManifests(std::string_view text, Manifests& manifests);

Result<AdmissionScenario> ReadScenario(std::string_view text);

}  // namespace gpuplan
