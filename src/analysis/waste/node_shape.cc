#include "analysis/waste/node_shape.h"

#include <algorithm>

#include "base/limits.h"
#include "base/text.h"
#include "fleet/layout.h"
#include "model/catalogue.h"

namespace gpuplan {
namespace {

std::string_view ProfileIn(std::string_view resource) {
  ConsumeSuffix(resource, ".shared");
  return ConsumePrefix(resource, "nvidia.com/mig-") ? resource : "";
}

// Without labels, a node's units may be GPUs, replicas or slices. An exporter reports all of a node's GPUs,
// so if the units are a multiple of those, they are not GPUs.
int64_t CountPhysicalGpus(const Node& node, const NodeLayout& layout, const NodeShape::Evidence& evidence) {
  const int64_t seen = evidence.gpus_seen;
  const int64_t offered = layout.gpus.value_or(0);
  if (!layout.gpus_estimated && node.meta.labels.Find("nvidia.com/gpu.count")) return offered;
  if (evidence.present != nullptr) return evidence.present->gpus;
  bool has_slices = false;
  bool saw_all = seen > 0;
  for (const auto& [key, gpu] : evidence.past.gpus) {
    has_slices |= !gpu.SliceProfiles().empty();
    saw_all &= gpu.Index() < seen;
  }
  return saw_all && (has_slices || layout.gpus_estimated || offered % seen == 0) ? seen
                                                                                 : std::max(offered, seen);
}

}  // namespace

NodeShape::NodeShape(const Node* offered, const Evidence& evidence) {
  const PresentNode* present = evidence.present;
  const Node* node = offered != nullptr || present == nullptr ? offered : present->object;
  const NodeLayout layout = (node != nullptr ? DescribeNode(*node) : std::nullopt).value_or(NodeLayout());
  gpus = offered != nullptr ? CountPhysicalGpus(*offered, layout, evidence)
                            : std::max(evidence.gpus_seen, present != nullptr ? present->gpus : 0);
  gpus = std::min<int64_t>(gpus, limits::kGpusPerNode);
  counted_by_units = gpus > 0 && evidence.gpus_seen == 0 && present == nullptr && layout.model.empty();
  for (const auto& [key, gpu] : evidence.past.gpus) {
    if (model.empty()) model = gpu.Model();
  }
  if (model.empty()) model = layout.model.empty() && present != nullptr ? present->model : layout.model;

  CountReplicas(layout, evidence);
  if (offered == nullptr) return;
  unhealthy = static_cast<double>(layout.lost_gpus);
  for (const Offer& offer : layout.offers) {
    const Stock& stock = *StockOffering(offer.resource);
    unhealthy += static_cast<double>(offer.unhealthy * offer.replicas) / stock.replicas * stock.device_share;
  }
}

// Returns the number of slices of each stock that telemetry saw.
std::map<const Stock*, int64_t> NodeShape::CountSlices(const PastNode& past, bool all_are_mig) {
  std::map<const Stock*, int64_t> slices;
  for (const auto& [key, gpu] : past.gpus) {
    for (const std::string& profile : gpu.SliceProfiles()) {
      ++slices[StockOf(profile)];
      // Under the "single" strategy, slices are offered as if they were GPUs.
      if (all_are_mig && StockOf(profile)->profile.empty()) {
        stocks_.front().device_share = ComputeShare(model, profile).value_or(1);
      }
    }
  }
  return slices;
}

// Without labels, sharing shows only in that there are more units than devices.
void NodeShape::CountReplicas(const NodeLayout& layout, const Evidence& evidence) {
  std::map<const Stock*, int64_t> units;
  for (const Offer& offer : layout.offers) {
    StockOffering(offer.resource);
    Stock& stock = *std::ranges::find(stocks_, ProfileIn(offer.resource), &Stock::profile);
    stock.replicas = static_cast<double>(offer.replicas);
    stock.device_share = ComputeShare(model, offer.profile).value_or(1);
    units[&stock] += offer.devices * offer.replicas;
  }
  const int64_t mig_gpus = std::ranges::count_if(
      evidence.past.gpus, [](const auto& entry) { return !entry.second.SliceProfiles().empty(); });
  std::map<const Stock*, int64_t> slices = CountSlices(evidence.past, mig_gpus == gpus);
  if (evidence.gpus_seen != gpus) slices.clear();
  for (Stock& stock : stocks_) {
    const bool is_of_slices = stock.device_share < 1 || !stock.profile.empty();
    const int64_t devices = is_of_slices ? slices[&stock] : gpus - std::max(mig_gpus, layout.mig_gpus);
    if (devices > 0 && units[&stock] >= 2 * devices) {
      stock.replicas = static_cast<double>(units[&stock]) / static_cast<double>(devices);
    }
  }
}

const Stock* NodeShape::StockOf(std::string_view profile) const {
  const auto found = std::ranges::find(stocks_, profile, &Stock::profile);
  return found != stocks_.end() ? &*found : &stocks_.front();
}

const Stock* NodeShape::StockOffering(std::string_view resource) {
  const std::string_view profile = ProfileIn(resource);
  if (StockOf(profile)->profile != profile) {
    stocks_.push_back({std::string(profile), ComputeShare(model, profile).value_or(1)});
  }
  return StockOf(profile);
}

}  // namespace gpuplan
