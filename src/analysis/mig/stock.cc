#include "analysis/mig/stock.h"

#include <algorithm>
#include <span>

#include "fleet/layout.h"
#include "model/catalogue.h"

namespace gpuplan::mig {
namespace {

constexpr std::string_view kMigResourcePrefix = "nvidia.com/mig-";

std::string WholeProduct(const Node& node) {
  const std::string_view product = node.meta.labels[kProductLabel];
  return std::string(product.substr(0, product.find("-MIG-")));
}

std::optional<Spared> WhyUnusable(const Gpu& gpu, const Stock& stock) {
  if (gpu.node_unavailable) return Spared::kUnavailable;
  if (gpu.fault || gpu.state == State::kError) return Spared::kFaulty;
  if (gpu.model != stock.model || IsGridModel(gpu.model)) return Spared::kOtherStack;
  for (const Device* device : gpu.Devices()) {
    if (device->fault) return Spared::kFaulty;
    if (device->sharing != GpuType::kFull) return Spared::kShared;
    const bool is_busy = device->state == State::kRunning || device->has_process;
    if (is_busy && device->holders.empty()) return Spared::kUnclear;
  }
  return std::nullopt;
}

std::optional<Spared> CountOffers(const Gpu& gpu, const Stock& stock, Counts& offered) {
  if (!gpu.mig) {
    ++offered[kWhole];
    return gpu.resource == kGpuResource ? std::nullopt : std::optional(Spared::kOtherStack);
  }
  for (const Slice& slice : gpu.slices) {
    const std::optional<SizeId> size = stock.geometry.Find(slice.profile);
    if (!size) return Spared::kOtherProfile;
    if (slice.resource != stock.ResourceOf(*size)) return Spared::kOtherStack;
    ++offered[*size];
  }
  return std::nullopt;
}

// False if the pod gets a device in some way that the plan cannot follow.
bool AddPod(const Pod& pod, const Stock& stock, StockNode& node) {
  std::optional<GpuPod> holder;
  for (const auto& [resource, units] : pod.requests) {
    if (units <= 0 || !IsGpuResource(resource)) continue;
    if (holder) return false;
    for (SizeId size = 0; size <= kWhole; ++size) {
      if (node.offered[size] > 0 && stock.ResourceOf(size) == resource) holder = {&pod, size, units};
    }
    if (!holder) return false;
  }
  if (holder) node.holders.push_back(*holder);
  if (!holder) node.others.push_back(&pod);
  return !pod.fraction && !(holder && pod.has_claims);
}

// The pods' requests, the devices that are held and what the kubelet offers all have to agree.
bool AddsUp(std::span<const Gpu> gpus, const Stock& stock, const StockNode& node) {
  Counts left = node.offered;
  int64_t unexplained = 0;
  for (const Gpu& gpu : gpus) unexplained += std::ranges::count(gpu.Devices(), Held::kYes, &Device::held);
  for (const GpuPod& holder : node.holders) {
    left[holder.size] -= holder.units;
    unexplained -= holder.units;
  }
  for (SizeId size = 0; size <= kWhole; ++size) {
    if (node.offered[size] == 0) continue;
    if (left[size] < 0 || Amount(node.node->allocatable, stock.ResourceOf(size)) != node.offered[size])
      return false;
  }
  return unexplained == 0 && stock.geometry.GpusTaken(node.offered, node.gpus);
}

std::optional<Spared> Describe(std::span<const Gpu> gpus, const std::vector<const Pod*>& pods,
                               const Stock& stock, StockNode& node) {
  for (const Gpu& gpu : gpus) {
    if (const std::optional<Spared> why = WhyUnusable(gpu, stock)) return why;
    if (const std::optional<Spared> why = CountOffers(gpu, stock, node.offered)) return why;
  }
  if (stock.product.empty()) return Spared::kOtherStack;
  // The node knows better than the catalogue whether it has MIG.
  const std::string_view has_mig = node.node->meta.labels["nvidia.com/mig.capable"];
  if (stock.sharing != Sharing::kTimeSlicing && has_mig == "false") return Spared::kOtherStack;
  if (stock.sharing == Sharing::kTimeSlicing && has_mig == "true") return Spared::kOtherProfile;
  const bool is_clear = std::ranges::all_of(pods, [&](const Pod* pod) { return AddPod(*pod, stock, node); });
  return is_clear && AddsUp(gpus, stock, node) ? std::nullopt : std::optional(Spared::kUnclear);
}

Stock& StockFor(const Gpu& gpu, const Node& node, Sharing sharing, std::vector<Stock>& stocks) {
  const std::string product = WholeProduct(node);
  for (Stock& stock : stocks) {
    if (stock.model == gpu.model && stock.product == product) return stock;
  }
  return stocks.emplace_back(Stock{gpu.model, product, sharing, Geometry(gpu.model, sharing)});
}

}  // namespace

Counts Stock::Unheld() const {
  Counts unheld{};
  for (const StockNode& node : nodes) {
    std::ranges::transform(unheld, node.offered, unheld.begin(), std::plus());
    for (const GpuPod& holder : node.holders) unheld[holder.size] -= holder.units;
  }
  return unheld;
}

std::string Stock::ResourceOf(SizeId size) const {
  if (size == kWhole || sharing == Sharing::kSingle) return std::string(kGpuResource);
  return sharing == Sharing::kMixed ? fmt::format("{}{}", kMigResourcePrefix, SizeName(size))
                                    : fmt::format("{}.shared", kGpuResource);
}

// One profile's name means different things on different models, and replicas have one name whatever their
// number.
Labels Stock::LabelsOf(SizeId size) const {
  const bool is_in_product = size != kWhole && sharing == Sharing::kSingle;
  Labels labels;
  labels.Add(kProductLabel, is_in_product ? product + "-MIG-" + SizeName(size) : product);
  if (size != kWhole && sharing == Sharing::kTimeSlicing) {
    labels.Add(kReplicasLabel, std::to_string(geometry.Sizes()[size].PerGpu()));
  }
  return labels;
}

std::optional<Sharing> StrategyInUse(const Cluster& cluster) {
  for (const Gpu& gpu : cluster.gpus) {
    for (const Slice& slice : gpu.slices) {
      if (slice.resource.starts_with(kMigResourcePrefix)) return Sharing::kMixed;
      if (slice.resource.starts_with(kGpuResource)) return Sharing::kSingle;
    }
  }
  return std::nullopt;
}

std::vector<Stock> TakeStock(const ClusterView& view, const PlanRequest& request, Sharing strategy,
                             std::vector<SparedNode>& spared) {
  std::map<std::string_view, std::vector<const Pod*>> pods;
  for (const Pod& pod : view.inputs.objects.pods) {
    if (pod.IsBound()) pods[pod.node].push_back(&pod);
  }
  std::vector<Stock> stocks;
  for (std::span<const Gpu> rest = view.cluster.gpus; !rest.empty();) {
    const Gpu& first = rest.front();
    const std::span gpus(rest.begin(),
                         std::ranges::find_if(rest, [&](const Gpu& gpu) { return gpu.node != first.node; }));
    rest = rest.subspan(gpus.size());
    const Node* node = FindObject(view.inputs.objects.nodes, "", first.node);
    const Sharing sharing = SupportsMig(first.model) ? strategy : Sharing::kTimeSlicing;
    const GpuFilter& filter = request.waste.filter;
    if (node == nullptr || !filter.PassesNode(first.node) || !filter.PassesModel(first.model) ||
        (sharing == Sharing::kTimeSlicing && !request.time_slicing)) {
      continue;
    }
    Stock& stock = StockFor(first, *node, sharing, stocks);
    StockNode described{node, &first, std::ssize(gpus)};
    if (const std::optional<Spared> why = Describe(gpus, pods[first.node], stock, described)) {
      spared.push_back({first.node, first.model, *why});
    } else {
      stock.nodes.push_back(std::move(described));
    }
  }
  std::erase_if(stocks, [](const Stock& stock) { return stock.nodes.empty(); });
  return stocks;
}

}  // namespace gpuplan::mig
