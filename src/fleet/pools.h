#pragma once

#include <string_view>
#include <vector>

#include "model/fleet.h"
#include "model/objects.h"

namespace gpuplan {

// Puts each device in its pool, and returns the pools by name.
std::vector<Pool> AssignPools(std::vector<Gpu>& gpus);

// The unbound pods that ask for GPUs, each with the pools that it could run in.
std::vector<PendingPod> FindPending(const Objects& objects, const std::vector<Gpu>& gpus,
                                    std::string_view team_label);

}  // namespace gpuplan
