#include "fleet/stacks/device_plugin.h"

#include <cmath>

#include "base/numbers.h"
#include "base/text.h"
#include "model/catalogue.h"

namespace gpuplan {

PluginResource PluginResource::Of(const Node& node, std::string_view name) {
  // A node written by hand often has only one of the two maps.
  const int64_t capacity = Amount(node.capacity, name);
  const int64_t allocatable = node.allocatable.contains(name) ? Amount(node.allocatable, name) : capacity;
  return {std::string(name), std::max(capacity, allocatable), allocatable};
}

std::vector<PluginResource> PluginResource::AllUnder(const Node& node, std::string_view prefix) {
  std::vector<PluginResource> all;
  for (const auto& [name, amount] : node.capacity.empty() ? node.allocatable : node.capacity) {
    if (amount > 0 && name.starts_with(prefix) && IsGpuResource(name)) all.push_back(Of(node, name));
  }
  // After a change of mode, the old resource stays behind with nothing allocatable.
  const auto is_live = [](const PluginResource& resource) { return resource.allocatable > 0; };
  if (std::ranges::any_of(all, is_live)) std::erase_if(all, std::not_fn(is_live));
  return all;
}

Offer PluginResource::AsOffer(GpuType sharing, int64_t replicas) const {
  return {.resource = name,
          .sharing = replicas > 1 ? sharing : GpuType::kFull,
          .replicas = replicas,
          .devices = DivideRoundingUp(capacity, replicas),
          .unhealthy = DivideRoundingUp(capacity - allocatable, replicas)};
}

std::optional<int64_t> CountLabel(const Node& node, std::string_view key) {
  constexpr int64_t kAbsurd = 1'000'000'000;
  const std::optional<int64_t> count = ParseInteger(node.meta.labels[key]);
  return count && *count >= 0 && *count < kAbsurd ? count : std::nullopt;
}

std::optional<double> MemoryLabel(const Node& node, std::string_view key) {
  const int64_t mib = CountLabel(node, key).value_or(0);
  return mib > 0 ? std::optional(static_cast<double>(mib)) : std::nullopt;
}

int64_t FewestMigGpus(const NodeLayout& layout) {
  int64_t fewest = 0;
  double compute = 0;
  for (const Offer& offer : layout.offers) {
    if (offer.profile.empty()) continue;
    compute += static_cast<double>(offer.devices) * ComputeShare(layout.model, offer.profile).value_or(0);
    const int64_t per_gpu = InstancesPerGpu(layout.model, offer.profile).value_or(7);
    fewest = std::max(fewest, DivideRoundingUp(offer.devices, per_gpu));
  }
  return std::max(fewest, RoundUp(compute));
}

void CountGpusFromSlices(NodeLayout& layout) {
  layout.mig_gpus = FewestMigGpus(layout);
  layout.gpus = layout.mig_gpus;
  layout.gpus_estimated = true;
}

}  // namespace gpuplan
