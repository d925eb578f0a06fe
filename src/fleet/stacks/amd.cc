// AMD's device plugin offers each partition of a GPU as if it were one.

#include "base/text.h"
#include "fleet/stacks/device_plugin.h"
#include "fleet/stacks/stacks.h"
#include "model/catalogue.h"

namespace gpuplan {

std::optional<NodeLayout> DescribeAmdNode(const Node& node) {
  const std::vector<PluginResource> resources = PluginResource::AllUnder(node, "amd.com/");
  if (resources.empty()) return std::nullopt;
  const Labels& labels = node.meta.labels;
  NodeLayout layout{
      .model = ModelName(labels.FirstOf({"amd.com/gpu.product-name", "beta.amd.com/gpu.product-name"}))};
  std::string_view vram = labels.FirstOf({"amd.com/gpu.vram", "beta.amd.com/gpu.vram"});
  const std::optional<double> gigabytes = ConsumeSuffix(vram, "G") ? ParseNumber(vram) : std::nullopt;

  int64_t whole = 0;
  for (const PluginResource& resource : resources) {
    // Under mixed naming, the resource is named after the mode: amd.com/cpx_nps4.
    const std::string mode = resource.name == "amd.com/gpu"
                                 ? std::string(labels["amd.com/compute-memory-partition"])
                                 : resource.name.substr(8);
    Offer offer = resource.AsOffer(GpuType::kFull, 1);
    if (PartitionsPerGpu(layout.model, mode) > 1) {
      offer.profile = Lower(mode.substr(0, mode.find('_')));
    } else {
      whole += offer.devices;
      if (gigabytes) layout.memory_mib = *gigabytes * 1024;
    }
    layout.offers.push_back(std::move(offer));
  }
  layout.mig_gpus = FewestMigGpus(layout);
  layout.gpus = whole + layout.mig_gpus;
  return layout;
}

}  // namespace gpuplan
