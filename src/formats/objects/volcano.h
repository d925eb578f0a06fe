#pragma once

#include "base/result.h"
#include "formats/json/view.h"
#include "model/objects.h"

namespace gpuplan {

Status DecodeVolcanoQueue(JsonView json, Objects& objects);
Status DecodePodGroup(JsonView json, Objects& objects);
Status DecodeHyperNode(JsonView json, Objects& objects);
// Any other ConfigMap is passed over.
Status DecodeVolcanoConfigMap(JsonView json, Objects& objects);

bool IsVolcanoJob(std::string_view kind, JsonView object);
// Adds the pod sets of a vcjob, and its PodGroup.
Status DecodeVolcanoTasks(JsonView object, Job& job);
// The PodGroup that a controller would make for a job of another kind, if Volcano is to schedule it.
std::optional<volcano::GroupSpec> GroupMadeFor(const Job& job, JsonView object);

}  // namespace gpuplan
