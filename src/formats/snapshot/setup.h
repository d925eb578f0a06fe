#pragma once

#include <string>
#include <string_view>

#include "formats/json/view.h"
#include "model/objects.h"

namespace gpuplan {

// A reading's text, with YAML's TRUE, True, FALSE and False in lower case.
std::string ReadingText(JsonView value);

// Adds what a Node, a Pod or the GPU Operator's ClusterPolicy says about the cluster's set-up. No setting
// that could hold a credential or name a workload is kept.
void DecodeSetup(std::string_view kind, JsonView object, Objects& objects);

// From the API server's /version.
void DecodeServerVersion(JsonView version, Objects& objects);

}  // namespace gpuplan
