#pragma once

#include "analysis/serving/service.h"

namespace gpuplan::serving {

// Works out how many replicas its peak fills, and how many its autoscaler asks for then. `full` is the
// utilization of a full replica.
void SizeService(double full, Service& service, Notes& notes);

}  // namespace gpuplan::serving
