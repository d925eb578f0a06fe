#pragma once

#include <string_view>

#include "base/result.h"
#include "formats/json/view.h"
#include "model/objects.h"

// DaoCloud Enterprise's replies, which resemble Kubernetes objects. Any field may be absent, and then is 0.
namespace gpuplan {

// With the totals that a node states itself, if it has GPUs. They do not tell its mode.
Result<Node> DecodeDceNode(JsonView item);
Result<Workload> DecodeDceWorkload(std::string_view kind, JsonView item);

Result<ResourceQuota> DecodeDceQuota(const std::string& ns, JsonView reply);

// The mode and counts of gpu-stats. Empty for a node with no mode.
std::optional<GpuTotals> DecodeDceGpuStats(JsonView stats);
std::vector<DeclaredGpu> DecodeDceGpus(JsonView reply);

}  // namespace gpuplan
