#include "formats/objects/dce.h"

#include <algorithm>

#include "base/limits.h"
#include "base/numbers.h"
#include "formats/objects/fields.h"

namespace gpuplan {
namespace {

int64_t DceCount(JsonView field) {
  return static_cast<int64_t>(std::clamp(field.Number().value_or(0), 0.0, 1e9));
}

std::optional<double> DcePercent(JsonView field) {
  const std::optional<double> percent = field.Number();
  return percent >= 0 ? std::optional(std::min(*percent / 100, 1.0)) : std::nullopt;
}

}  // namespace

Result<Node> DecodeDceNode(JsonView item) {
  const JsonView status = item["status"];
  Node node{.cordoned = item["spec"]["unschedulable"].Boolean().value_or(false)};
  ASSIGN_OR_RETURN(node.meta, DecodeMetadata(item["metadata"], false));
  if (const JsonView phase = status["status"]["phase"]) node.ready = phase.String() == "Ready";
  if (const int64_t gpus = DceCount(status["gpuTotal"]); gpus > 0) {
    const double bytes = status["gpuMemoryTotal"].Number().value_or(0);
    node.totals.push_back(
        {.mode = "GPU",
         .gpus = gpus,
         .units = gpus,
         .allocated = DceCount(status["gpuAllocated"]),
         .utilization = DcePercent(status["gpuCoreUsage"]),
         .memory_used_ratio = DcePercent(status["gpuMemoryUsage"]),
         .memory_allocated_ratio = ShareOf(status["gpuMemoryAllocated"].Number().value_or(0), bytes),
         .memory_total_mib = bytes > 0 ? std::optional(bytes / limits::kMiB) : std::nullopt});
  }
  return node;
}

Result<Workload> DecodeDceWorkload(std::string_view kind, JsonView item) {
  // A Deployment has no spec.replicas.
  Workload workload{
      .kind = std::string(kind),
      .replicas = std::max(DceCount(item["spec"]["replicas"]), DceCount(item["status"]["replicas"]))};
  ASSIGN_OR_RETURN(workload.meta, DecodeMetadata(item["metadata"], true));
  for (const JsonView container : item["spec"]["template"]["spec"]["containers"].Elements()) {
    ASSIGN_OR_RETURN(Resources limits, DecodeResources(container["resources"]["limits"]["resources"]));
    ASSIGN_OR_RETURN(Resources requests, DecodeResources(container["resources"]["requests"]["resources"]));
    requests.merge(limits);
    for (const auto& [name, amount] : requests) workload.requests[name] += amount;
  }
  return workload;
}

Result<ResourceQuota> DecodeDceQuota(const std::string& ns, JsonView reply) {
  ResourceQuota quota{.meta = {.ns = ns, .name = "compute"}};
  ASSIGN_OR_RETURN(quota.hard,
                   DecodeResources(reply["spec"]["hard"] ? reply["spec"]["hard"] : reply["status"]["hard"]));
  ASSIGN_OR_RETURN(quota.used, DecodeResources(reply["status"]["used"]));
  return quota;
}

std::optional<GpuTotals> DecodeDceGpuStats(JsonView stats) {
  const auto totals = [&](const char* mode, const char* part, const char* gpus, const char* units,
                          const char* allocated) {
    return GpuTotals{mode, DceCount(stats[part][gpus]), DceCount(stats[part][units]),
                     DceCount(stats[part][allocated])};
  };
  const std::string_view mode = stats["mode"].String();
  if (mode == "GPU_MODEL_GPU") {
    return totals("GPU", "fullGpuStats", "totalGpuNumber", "totalGpuNumber", "allocatedGpuNumber");
  }
  if (mode == "GPU_MODEL_MIG") {
    return totals("MIG", "migStats", "totalGpuNumber", "totalMigNumber", "allocatedGpuNumber");
  }
  if (mode == "GPU_MODEL_VGPU") {
    return totals("VGPU", "vgpuStats", "physicalGpuNumber", "totalVirtualGpuNumber",
                  "allocatedVirtualGpuNumber");
  }
  return std::nullopt;
}

std::vector<DeclaredGpu> DecodeDceGpus(JsonView reply) {
  std::vector<DeclaredGpu> gpus;
  for (const JsonView item : reply["items"].Elements()) {
    const JsonView info = item["gpuInfo"];
    DeclaredGpu gpu{.uuid = item["uid"].Text(),
                    .index = static_cast<int>(gpus.size()),
                    .model = info["modelName"].Text()};
    if (info["gpuMemory"].Number() > 0) gpu.memory_mib = info["gpuMemory"].Number();
    for (const JsonView slice : item["migSpecList"].Elements()) {
      gpu.slices.push_back(slice["gpuIProfile"].Text());
    }
    gpus.push_back(std::move(gpu));
  }
  return gpus;
}

}  // namespace gpuplan
