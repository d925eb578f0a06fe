#pragma once

#include "base/result.h"
#include "formats/json/view.h"
#include "model/objects.h"

// What the cluster says of why things do not start.
namespace gpuplan {

Statements PodStatements(JsonView pod);
Statements WorkloadStatements(JsonView workload);
Statements NodeClaimStatements(JsonView claim);

// It keeps warnings, and the few normal Events that bear on starting.
Status DecodeEvent(JsonView json, Objects& objects);

}  // namespace gpuplan
