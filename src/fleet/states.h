#pragma once

#include "model/fleet.h"

namespace gpuplan {

// With no Pods to go by, a quiet device with less memory in use is taken to be free.
constexpr double kUnusedBelowMiB = 100;

// What is known around a GPU when its state is decided.
struct StateContext {
  double idle_below = 0;
  bool pods_listed = false;
  bool exporter_names_pods = false;  // Some GPU of the cluster has a pod label.
};

// Sets `held` and `state` on the GPU and its slices.
void DecideState(const StateContext& context, Gpu& gpu);

}  // namespace gpuplan
