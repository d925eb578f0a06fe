#pragma once

#include <vector>

#include "base/result.h"
#include "formats/json/view.h"
#include "model/objects.h"

// The annotations of HAMi, Volcano, Run:ai and KAI. No other annotation is kept: they can hold secrets.
namespace gpuplan {

Result<std::vector<DeclaredGpu>> DecodeRegisteredGpus(JsonView annotations);

std::vector<Grant> DecodeMigPlacements(JsonView annotations);

// Sets the pod's grants, fraction and groups. Its labels must be decoded already.
void DecodeSharing(JsonView annotations, Pod& pod);

}  // namespace gpuplan
