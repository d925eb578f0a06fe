#include "fleet/layout.h"

#include <array>

#include "base/text.h"
#include "fleet/stacks/stacks.h"
#include "model/catalogue.h"

namespace gpuplan {

std::optional<NodeLayout> DescribeNode(const Node& node) {
  // Several stacks use the name nvidia.com/gpu, so the more specific come first.
  constexpr std::array kStacks = {DescribeTotalledNode, DescribeRegisteredNode, DescribeGkeNode,
                                  DescribeNvidiaNode,   DescribeAmdNode,        DescribeIntelNode,
                                  DescribeAscendNode};
  for (const auto describe : kStacks) {
    if (std::optional<NodeLayout> layout = describe(node)) return layout;
  }
  return std::nullopt;
}

bool IsGpuResource(std::string_view name) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"nvidia.com/gpu", "nvidia.com/gpu.shared", "nvidia.com/vgpu", "volcano.sh/vgpu-number",
       "volcano.sh/gpu-number", "amd.com/gpu", "gpu.intel.com/i915", "gpu.intel.com/xe"});
  if (Has(kNames, name) || name.starts_with("nvidia.com/mig-")) return true;
  if (ConsumePrefix(name, "amd.com/")) return PartitionsPerGpu("", name).has_value();
  // Ascend's -memory and -core are amounts, and its other suffixes parts of a chip.
  return ConsumePrefix(name, "huawei.com/Ascend") && !name.ends_with("-memory") && !name.ends_with("-core") &&
         !name.ends_with('c') && !name.ends_with("cpu");
}

bool UsesGpus(const Pod& pod) {
  return pod.has_claims || !pod.grants.empty() || pod.fraction || RequestsGpus(pod.requests);
}

bool RequestsGpus(const Resources& requests) {
  return std::ranges::any_of(
      requests, [](const auto& entry) { return entry.second > 0 && IsGpuResource(entry.first); });
}

}  // namespace gpuplan
