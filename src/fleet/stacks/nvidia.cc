// NVIDIA's device plugin, with or without the labels of GPU Feature Discovery.

#include <set>

#include "base/numbers.h"
#include "base/text.h"
#include "fleet/stacks/device_plugin.h"
#include "fleet/stacks/stacks.h"
#include "model/catalogue.h"

namespace gpuplan {
namespace {

constexpr std::string_view kGpu = "nvidia.com/gpu";
constexpr std::string_view kMigPrefix = "nvidia.com/mig-";

// `base` is both a resource name and the prefix of its labels: nvidia.com/gpu, nvidia.com/mig-1g.5gb.
std::vector<Offer> OffersUnder(const Node& node, const std::string& base) {
  const PluginResource plain = PluginResource::Of(node, base);
  const PluginResource renamed = PluginResource::Of(node, base + ".shared");
  const int64_t count = CountLabel(node, base + ".count").value_or(0);
  const std::string_view strategy =
      node.meta.labels.FirstOf({base + ".sharing-strategy", "nvidia.com/gpu.sharing-strategy"});
  const GpuType sharing = strategy == "mps" ? GpuType::kMps : GpuType::kTimeSliced;

  // The capacity says more than a label that may be absent or stale, if it is a multiple of the count.
  const auto replicas_of = [&](const PluginResource& resource) {
    const int64_t labelled = CountLabel(node, base + ".replicas").value_or(0);
    const bool multiple = count > 0 && resource.allocatable >= count && resource.allocatable % count == 0;
    const bool label_fits = labelled > 1 && resource.capacity != count && resource.capacity % labelled == 0;
    if (label_fits || !multiple) return std::max<int64_t>(labelled, 1);
    return resource.allocatable / count;
  };

  // After sharing is turned on or off, the other name stays behind with nothing allocatable.
  std::vector<Offer> offers;
  const bool is_renamed = renamed.allocatable > 0 || (renamed.capacity > 0 && plain.allocatable == 0);
  if (is_renamed ? plain.allocatable > 0 : plain.capacity > 0) {
    offers.push_back(plain.AsOffer(sharing, is_renamed ? 1 : replicas_of(plain)));
  }
  if (is_renamed) {
    offers.push_back(renamed.AsOffer(sharing, replicas_of(renamed)));
    offers.back().sharing = sharing;
  }
  for (Offer& offer : offers) offer.memory_mib = MemoryLabel(node, base + ".memory");
  return offers;
}

// Capacity outlives a change of MIG layout. Beyond `most`, devices that are not allocatable are such
// leftovers.
void DropLeftovers(std::vector<Offer>& offers, int64_t most) {
  for (Offer& offer : offers) {
    const int64_t leftovers = std::clamp<int64_t>(offer.devices - most, 0, offer.unhealthy);
    offer.devices -= leftovers;
    offer.unhealthy -= leftovers;
  }
  std::erase_if(offers, [](const Offer& offer) { return offer.devices == 0; });
}

std::vector<Offer> MixedSliceOffers(const Node& node) {
  std::set<std::string> bases;
  bool anything_allocatable = false;
  for (const Resources* resources : {&node.capacity, &node.allocatable}) {
    for (const auto& [name, amount] : *resources) {
      if (IsGpuResource(name)) anything_allocatable |= PluginResource::Of(node, name).allocatable > 0;
      std::string_view base = name;
      ConsumeSuffix(base, ".shared");
      if (base.starts_with(kMigPrefix)) bases.emplace(base);
    }
  }
  const bool has_labels = node.meta.labels.Find("nvidia.com/gpu.product").has_value();
  std::vector<Offer> all;
  for (const std::string& base : bases) {
    std::vector<Offer> offers = OffersUnder(node, base);
    for (Offer& offer : offers) offer.profile = base.substr(kMigPrefix.size());
    const bool none_healthy =
        std::ranges::all_of(offers, [](const Offer& o) { return o.unhealthy == o.devices; });
    if (const std::optional<int64_t> count = CountLabel(node, base + ".count")) {
      DropLeftovers(offers, *count);
    } else if (none_healthy && (has_labels || anything_allocatable)) {
      offers.clear();
    }
    Append(all, std::move(offers));
  }
  if (!bases.empty()) return all;
  // With no capacity to go by, the labels still say which slices there are.
  for (const auto& [key, value] : node.meta.labels.Entries()) {
    std::string_view profile = key;
    if (!ConsumePrefix(profile, kMigPrefix) || !ConsumeSuffix(profile, ".count")) continue;
    all.push_back({.profile = std::string(profile),
                   .devices = CountLabel(node, key).value_or(0),
                   .memory_mib = MemoryLabel(node, fmt::format("{}{}.memory", kMigPrefix, profile))});
  }
  return all;
}

// Under the MIG strategy "single", nvidia.com/gpu and its labels describe slices.
void DescribeSingleStrategy(const Node& node, std::string_view profile, NodeLayout& layout) {
  if (profile == "INVALID") return;
  layout.offers = OffersUnder(node, std::string(kGpu));
  if (layout.offers.empty()) {
    layout.offers.push_back({.devices = CountLabel(node, "nvidia.com/gpu.count").value_or(0)});
  }
  if (const auto count = CountLabel(node, "nvidia.com/gpu.count")) DropLeftovers(layout.offers, *count);
  for (Offer& offer : layout.offers) offer.profile = ProfileName(profile);
  CountGpusFromSlices(layout);
}

void DescribeWholeAndMixed(const Node& node, NodeLayout& layout) {
  layout.memory_mib = MemoryLabel(node, "nvidia.com/gpu.memory");
  layout.offers = MixedSliceOffers(node);
  const int64_t fewest_mig = FewestMigGpus(layout);
  const std::optional<int64_t> count = CountLabel(node, "nvidia.com/gpu.count");
  const bool all_mig = CountLabel(node, "nvidia.com/gpu.replicas") == 0 &&
                       node.meta.labels["nvidia.com/mig.strategy"] == "mixed";

  std::vector<Offer> whole = OffersUnder(node, std::string(kGpu));
  if (all_mig) DropLeftovers(whole, 0);
  if (count && *count > 0) DropLeftovers(whole, *count - fewest_mig);
  int64_t offered = 0;
  for (const Offer& offer : whole) offered += offer.devices;
  // Replicas with no label to say how many share a GPU cannot be turned into GPUs.
  const bool uncountable = std::ranges::any_of(
      whole, [](const Offer& offer) { return offer.sharing != GpuType::kFull && offer.replicas == 1; });
  if (uncountable && !count) return;
  Append(layout.offers, std::move(whole));

  const int64_t gpus = std::max(count.value_or(0), offered + fewest_mig);
  if (gpus > 0) layout.gpus = gpus;
  layout.gpus_estimated = !count && fewest_mig > 0;
  if (fewest_mig > 0 || all_mig) {
    layout.mig_gpus = gpus - offered;
  } else if (offered > 0) {
    layout.lost_gpus = gpus - offered;
  }
}

}  // namespace

std::optional<NodeLayout> DescribeNvidiaNode(const Node& node) {
  const Labels& labels = node.meta.labels;
  std::string_view product = labels["nvidia.com/gpu.product"];
  if (product.empty() && PluginResource::AllUnder(node, "nvidia.com/").empty()) return std::nullopt;

  NodeLayout layout{.model = ModelName(product)};
  if (layout.model.empty()) layout.model = ModelName(Upper(labels["karpenter.k8s.aws/instance-gpu-name"]));
  ConsumeSuffix(product, "-SHARED");
  if (const size_t at = product.find("-MIG-"); at != std::string_view::npos) {
    DescribeSingleStrategy(node, product.substr(at + 5), layout);
  } else {
    DescribeWholeAndMixed(node, layout);
  }
  return layout;
}

}  // namespace gpuplan
