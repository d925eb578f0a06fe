#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/collections.h"
#include "formats/json/json.h"

// Writes the configuration that NVIDIA's GPU Operator reads.
namespace gpuplan {

using SlicesByProfile = NameMap<int64_t>;  // Empty for a GPU without MIG.

// One entry of mig-parted's mig-configs, for a node with these GPUs in order.
Json MigConfigOfGpus(const std::vector<SlicesByProfile>& gpus);
// The same for a node of any size whose GPUs are all alike.
Json MigConfigOfAll(const SlicesByProfile& slices);

// The text of mig-parted's config.yaml.
std::string MigPartedFile(Json::Object configs);

// The device plugin's configuration for offering each GPU as so many nvidia.com/gpu.shared. With 1 it shares
// nothing.
std::string TimeSlicingFile(int64_t replicas);

Json ConfigMapOf(const std::string& ns, const std::string& name, const NameMap<std::string>& files);

}  // namespace gpuplan
