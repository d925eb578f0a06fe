// Intel's device plugin offers each GPU -shared-dev-num times, and only its optional labels count the GPUs.

#include "base/text.h"
#include "fleet/stacks/device_plugin.h"
#include "fleet/stacks/stacks.h"
#include "model/catalogue.h"

namespace gpuplan {
namespace {

int64_t IntelCards(const Node& node) {
  if (const std::string_view cards = node.meta.labels["gpu.intel.com/cards"]; !cards.empty()) {
    return std::ssize(Split(cards, '.'));
  }
  int64_t counted = 0;
  for (const auto& [key, value] : node.meta.labels.Entries()) {
    if (key.starts_with("gpu.intel.com/device-id.") && key.ends_with(".count")) {
      counted += CountLabel(node, key).value_or(0);
    }
  }
  if (counted == 0) counted = CountLabel(node, "gpu.intel.com/device.count").value_or(0);
  return counted > 0 ? counted : Amount(node.capacity, "gpu.intel.com/millicores") / 1000;
}

}  // namespace

std::optional<NodeLayout> DescribeIntelNode(const Node& node) {
  const std::vector<PluginResource> resources = PluginResource::AllUnder(node, "gpu.intel.com/");
  if (resources.empty()) return std::nullopt;
  int64_t units = 0;
  for (const PluginResource& resource : resources) units += resource.capacity;
  const int64_t cards = IntelCards(node);
  const int64_t replicas = cards > 0 ? std::max<int64_t>(units / cards, 1) : 1;

  const std::string model = ModelName(node.meta.labels["gpu.intel.com/product"]);
  NodeLayout layout{
      .model = model.empty() ? "Intel" : "Intel-" + model, .gpus = 0, .gpus_estimated = cards == 0};
  for (const PluginResource& resource : resources) {
    *layout.gpus += layout.offers.emplace_back(resource.AsOffer(GpuType::kTimeSliced, replicas)).devices;
  }
  return layout;
}

}  // namespace gpuplan
