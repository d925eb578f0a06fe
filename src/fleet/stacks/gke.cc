// GKE's own device plugin offers whole GPUs, replicas and MIG slices all as nvidia.com/gpu.

#include "fleet/stacks/device_plugin.h"
#include "fleet/stacks/stacks.h"
#include "model/catalogue.h"

namespace gpuplan {

std::optional<NodeLayout> DescribeGkeNode(const Node& node) {
  const Labels& labels = node.meta.labels;
  const std::string_view accelerator = labels["cloud.google.com/gke-accelerator"];
  const std::string_view strategy = labels["cloud.google.com/gke-gpu-sharing-strategy"];
  const std::string_view profile = labels["cloud.google.com/gke-gpu-partition-size"];
  const bool runs_nvidia_plugin =
      labels.Find("nvidia.com/gpu.product") && strategy.empty() && profile.empty();
  if (accelerator.empty() || runs_nvidia_plugin) return std::nullopt;

  NodeLayout layout{.model = ModelOfGkeAccelerator(accelerator)};
  const PluginResource resource = PluginResource::Of(node, "nvidia.com/gpu");
  const int64_t replicas = CountLabel(node, "cloud.google.com/gke-max-shared-clients-per-gpu").value_or(1);
  if (resource.capacity == 0) return layout;

  Offer offer = resource.AsOffer(strategy == "mps" ? GpuType::kMps : GpuType::kTimeSliced,
                                 std::max<int64_t>(replicas, 1));
  offer.profile = ProfileName(profile);
  layout.gpus = offer.devices;
  layout.offers.push_back(std::move(offer));
  if (!profile.empty()) CountGpusFromSlices(layout);
  return layout;
}

}  // namespace gpuplan
