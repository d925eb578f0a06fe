#pragma once

#include "base/result.h"
#include "formats/json/view.h"
#include "model/objects.h"

// resource.k8s.io, v1 and its betas. Only the devices of GPU drivers are kept.
namespace gpuplan {

Status DecodeResourceSlice(JsonView json, Objects& objects);
Status DecodeResourceClaim(JsonView json, Objects& objects);

}  // namespace gpuplan
