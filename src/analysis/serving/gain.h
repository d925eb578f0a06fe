#pragma once

#include "analysis/serving/report.h"

namespace gpuplan::serving {

// Raises the traffic again, with the release made. The world is left as it was.
Gain GainOf(const Release& release, World& world, Trials& trials);

// The same for a cluster that the linear method judges, on a copy in which the pods hold nothing.
Gain LinearGainOf(const Release& release, const ClusterView& view, const Forecast& forecast);

}  // namespace gpuplan::serving
