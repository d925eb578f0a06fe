// A management platform gives a node's units and how many are allocated, but no resources and no pods.

#include <set>

#include "base/numbers.h"
#include "fleet/stacks/device_plugin.h"
#include "fleet/stacks/stacks.h"
#include "model/catalogue.h"

namespace gpuplan {
namespace {

// Allocations are not given by profile, so slices of several profiles form one pool.
std::string CommonProfile(const Node& node) {
  std::set<std::string> profiles;
  for (const DeclaredGpu& gpu : node.declared) profiles.insert(gpu.slices.begin(), gpu.slices.end());
  return profiles.size() == 1 ? ProfileName(*profiles.begin()) : "mixed";
}

}  // namespace

std::optional<NodeLayout> DescribeTotalledNode(const Node& node) {
  if (node.totals.empty()) return std::nullopt;
  NodeLayout layout{
      .model = ModelName(node.meta.labels["nvidia.com/gpu.product"]), .gpus = 0, .declared = node.declared};
  for (DeclaredGpu& gpu : layout.declared) std::ranges::fill(gpu.slices, CommonProfile(node));
  for (const GpuTotals& totals : node.totals) {
    const int64_t gpus = totals.gpus.value_or(0);
    if (gpus <= 0) return NodeLayout{.model = layout.model};
    Offer offer{.resource = totals.mode, .devices = gpus, .totals = totals};
    if (totals.mode == "MIG") {
      offer.profile = CommonProfile(node);
      offer.devices = totals.units;
      layout.mig_gpus += gpus;
    } else if (totals.mode == "VGPU") {
      offer.sharing = GpuType::kFraction;
      offer.replicas = std::max<int64_t>(1, totals.units / gpus);
    }
    offer.memory_mib =
        totals.memory_total_mib ? ShareOf(*totals.memory_total_mib, offer.devices) : std::nullopt;
    if (offer.profile.empty()) layout.memory_mib = offer.memory_mib;
    *layout.gpus += gpus;
    layout.offers.push_back(std::move(offer));
  }
  return layout;
}

}  // namespace gpuplan
