#pragma once

#include "base/result.h"
#include "formats/json/view.h"
#include "model/objects.h"

// Kueue's kinds, in v1beta1 and v1beta2.
namespace gpuplan {

Status DecodeClusterQueue(JsonView json, Objects& objects);
Status DecodeCohort(JsonView json, Objects& objects);
Status DecodeLocalQueue(JsonView json, Objects& objects);
Status DecodeResourceFlavor(JsonView json, Objects& objects);
Status DecodeKueueTopology(JsonView json, Objects& objects);
Status DecodeWorkloadPriorityClass(JsonView json, Objects& objects);
Status DecodeKueueWorkload(JsonView json, Objects& objects);

// The controller's Configuration, or a part of one.
Status DecodeKueueConfig(JsonView json, Objects& objects);
// Nothing is kept of any ConfigMap but Kueue's.
Status DecodeKueueConfigMap(JsonView json, Objects& objects);
// Notes the version and feature gates, if this pod runs Kueue.
void DecodeKueueController(JsonView pod, const Metadata& meta, Objects& objects);

}  // namespace gpuplan
