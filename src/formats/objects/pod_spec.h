#pragma once

#include "base/result.h"
#include "formats/json/view.h"
#include "model/job.h"

namespace gpuplan {

// A pod spec with only its containers' resources and its overhead.
Result<PodSpec> DecodeContainers(JsonView spec);
NodeConstraints DecodeConstraints(JsonView spec);

// Whether volcano.sh/preemptable is there, and is anything but true.
bool IsUnevictable(JsonView metadata);

// Of a Pod or a pod template.
Result<PodSpec> DecodePodSpec(JsonView pod);

std::vector<Taint> DecodeTaints(JsonView list);
std::vector<Toleration> DecodeTolerations(JsonView list);
std::vector<Requirement> DecodeRequirements(JsonView list);
std::optional<LabelSelector> DecodeSelector(JsonView selector);

}  // namespace gpuplan
