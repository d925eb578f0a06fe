#pragma once

#include "model/fleet.h"
#include "model/inputs.h"

namespace gpuplan {

// Adds to `inputs` what `waste` would read of this window, at the steps at which it would.
Status KeepWasteHistory(ClusterInputs& inputs, History& history, const Cluster& cluster, Duration window,
                        Time clock);

// Adds the model servers' load: the last day in fine steps, and the window in long ones.
Status KeepLoadHistory(ClusterInputs& inputs, History& history, Duration window, Time clock);

// Of every container, over the last hour and the last day.
Status KeepCpuUse(ClusterInputs& inputs, History& history, Duration window, Time clock);

}  // namespace gpuplan
