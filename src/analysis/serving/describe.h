#pragma once

#include <optional>

#include "analysis/serving/move.h"

namespace gpuplan::serving {

// `shed` is the share of the traffic that a throttle turns away.
Message Describe(const Move& move, double shed, const World& world);

// To its pool, by new nodes, freed GPUs or another MIG layout. Empty for the other kinds.
std::optional<double> UnitsAddedBy(const Move& move, const World& world);

// Of the GPUs that it adds. Empty if they have no price.
std::optional<double> MonthlyCostOf(const Move& move, const World& world);

}  // namespace gpuplan::serving
