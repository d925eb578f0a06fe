#pragma once

#include "base/result.h"
#include "formats/json/view.h"
#include "model/objects.h"

// DRA as the scheduler sees it, for any driver. dra.h has what the inventory needs of NVIDIA's.
namespace gpuplan {

Status DecodeDeviceClass(JsonView json, Objects& objects);
Status DecodeDeviceSlice(JsonView json, Objects& objects);
Status DecodeDeviceClaim(JsonView json, Objects& objects);
Status DecodeClaimTemplate(JsonView json, Objects& objects);

}  // namespace gpuplan
