#pragma once

#include <optional>
#include <vector>

#include "model/scheduling.h"

// The kubelet's topology manager, which can refuse a pod that fits on the node as a whole.
namespace gpuplan {

using NumaShare = std::vector<Resources>;  // What a pod has of each zone.

// Empty if the node's policy refuses it.
std::optional<NumaShare> AlignToNuma(const PodSpec& spec, const NumaTopology& node);

// No object says which zones a running pod has. This takes them from those that are in use, in order, and
// gives them back in `unclaimed`.
NumaShare GuessNumaShare(const PodSpec& spec, NumaTopology& unclaimed);

void CountNumaShare(const NumaShare& share, int64_t sign, NumaTopology& node);

}  // namespace gpuplan
