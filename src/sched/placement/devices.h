#pragma once

#include <optional>
#include <vector>

#include "sched/pod_shape.h"

namespace gpuplan {

// A device that a DRA driver offers on a node.
struct HostDevice {
  DeviceName name;
  Labels attributes;
  bool taken = false;
};

// By node. Only the newest generation of each pool counts.
NameMap<std::vector<HostDevice>> DevicesByNode(const std::vector<DeviceSlice>& slices);

// Free devices for all the claims together: for each claim, their places in `devices`.
std::optional<std::vector<std::vector<size_t>>> PickDevices(const std::vector<const ClaimNeed*>& claims,
                                                            const std::vector<HostDevice>& devices);

}  // namespace gpuplan
