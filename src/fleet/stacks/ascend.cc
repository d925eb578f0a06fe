// Huawei's device plugin names its resource after the chip. Under HAMi, the register describes the node
// instead.

#include "fleet/stacks/device_plugin.h"
#include "fleet/stacks/stacks.h"

namespace gpuplan {

std::optional<NodeLayout> DescribeAscendNode(const Node& node) {
  constexpr std::string_view kPrefix = "huawei.com/";
  const std::vector<PluginResource> resources = PluginResource::AllUnder(node, kPrefix);
  // Cores alone show that there are chips, but not how many.
  if (resources.empty()) {
    return Amount(node.capacity, "huawei.com/npu-core") > 0 ? std::optional(NodeLayout{}) : std::nullopt;
  }
  NodeLayout layout{.model = resources.front().name.substr(kPrefix.size()), .gpus = 0};
  for (const PluginResource& resource : resources) {
    *layout.gpus += layout.offers.emplace_back(resource.AsOffer(GpuType::kFull, 1)).devices;
  }
  return layout;
}

}  // namespace gpuplan
