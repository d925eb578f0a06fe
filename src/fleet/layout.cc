#include "fleet/layout.h"

#include <array>

#include "fleet/stacks/stacks.h"

namespace gpuplan {

std::optional<NodeLayout> DescribeNode(const Node& node) {
  // Several stacks use the name nvidia.com/gpu, so the more specific come first.
  constexpr std::array kStacks = {DescribeGkeNode, DescribeNvidiaNode};
  for (const auto describe : kStacks) {
    if (std::optional<NodeLayout> layout = describe(node)) return layout;
  }
  return std::nullopt;
}

bool IsGpuResource(std::string_view name) {
  return name == "nvidia.com/gpu" || name == "nvidia.com/gpu.shared" || name.starts_with("nvidia.com/mig-");
}

bool RequestsGpus(const Resources& requests) {
  return std::ranges::any_of(
      requests, [](const auto& entry) { return entry.second > 0 && IsGpuResource(entry.first); });
}

}  // namespace gpuplan
