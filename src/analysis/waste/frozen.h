#pragma once

#include <set>
#include <vector>

#include "base/collections.h"
#include "model/history.h"

namespace gpuplan {

// By GPU, the ends of the steps in which its exporter repeated old values: those of each run of at least
// `fewest` in which its energy counter stood still.
NameMap<std::set<Time>> FrozenSteps(const std::vector<Series>& energy, size_t fewest);

}  // namespace gpuplan
