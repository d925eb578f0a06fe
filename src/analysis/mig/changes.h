#pragma once

#include "analysis/mig/posing.h"

namespace gpuplan::mig {

// Adds what has to be done to nodes and pods for the tenants to have these seats.
void AddChanges(const Stock& stock, const Candidates& candidates, const Posed& posed, const Seats& seats,
                Changes& changes);

}  // namespace gpuplan::mig
