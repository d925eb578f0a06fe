// HAMi and Volcano share GPUs in parts, and register each GPU in an annotation of its node.

#include "fleet/stacks/device_plugin.h"
#include "fleet/stacks/stacks.h"
#include "model/catalogue.h"

namespace gpuplan {
namespace {

// Sites rename the resource. Of those that the node has, it is the one with the most units.
PluginResource SharedResource(const Node& node) {
  PluginResource largest{"nvidia.com/gpu"};
  for (const Resources* resources : {&node.capacity, &node.allocatable}) {
    for (const auto& [name, amount] : *resources) {
      const PluginResource resource = PluginResource::Of(node, name);
      if (IsGpuResource(name) && resource.allocatable > largest.allocatable) largest = resource;
    }
  }
  return largest;
}

}  // namespace

std::optional<NodeLayout> DescribeRegisteredNode(const Node& node) {
  const bool is_volcano = PluginResource::Of(node, "volcano.sh/vgpu-number").capacity > 0;
  const bool is_old_volcano = PluginResource::Of(node, "volcano.sh/gpu-number").capacity > 0;
  if (node.declared.empty() && !is_volcano && !is_old_volcano) return std::nullopt;

  const PluginResource resource = SharedResource(node);
  NodeLayout layout{
      .model = ModelName(node.meta.labels["nvidia.com/gpu.product"]),
      .memory_mib = MemoryLabel(node, "nvidia.com/gpu.memory"),
      .gpus = is_old_volcano && !is_volcano ? resource.capacity : CountLabel(node, "nvidia.com/gpu.count"),
      .declared = node.declared};
  if (!node.declared.empty()) layout.gpus = std::ssize(node.declared);
  if (layout.gpus.value_or(0) == 0) return NodeLayout{.model = layout.model};
  const int64_t replicas =
      node.declared.empty() ? resource.capacity / *layout.gpus : node.declared.front().replicas;
  Offer offer = resource.AsOffer(GpuType::kFraction, std::max<int64_t>(replicas, 1));
  offer.devices = *layout.gpus;
  if (!std::ranges::all_of(node.declared, &DeclaredGpu::healthy)) {
    offer.unhealthy = 0;  // The register says which.
  }
  layout.offers.push_back(std::move(offer));
  return layout;
}

}  // namespace gpuplan
