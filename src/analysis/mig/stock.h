#pragma once

#include <string>
#include <vector>

#include "analysis/mig/plan.h"

// The nodes that a plan may use.
namespace gpuplan::mig {

struct GpuPod {
  const Pod* pod = nullptr;
  SizeId size = kWhole;
  int64_t units = 0;
};

struct StockNode {
  const Node* node = nullptr;
  const Gpu* first_gpu = nullptr;
  int64_t gpus = 0;
  Counts offered{};
  std::vector<GpuPod> holders;
  std::vector<const Pod*> others;
};

// Of one model. Pods stay on their model, since that is what their peaks were measured on.
struct Stock {
  std::string model;
  std::string product;  // The label's value on a node with whole GPUs.
  Sharing sharing;
  Geometry geometry;
  std::vector<StockNode> nodes;

  [[nodiscard]] std::string SizeName(SizeId size) const {
    return size == kWhole ? "" : geometry.Sizes()[size].name;
  }
  [[nodiscard]] Counts Unheld() const;
  // What a pod requests to get a device of this size, and the labels of the nodes that give it one.
  [[nodiscard]] std::string ResourceOf(SizeId size) const;
  [[nodiscard]] Labels LabelsOf(SizeId size) const;
};

// The one that the cluster's slices are offered under. Empty if it has none.
std::optional<Sharing> StrategyInUse(const Cluster& cluster);

// The nodes that pass the filter and cannot be used go in `spared`.
std::vector<Stock> TakeStock(const ClusterView& view, const PlanRequest& request, Sharing strategy,
                             std::vector<SparedNode>& spared);

}  // namespace gpuplan::mig
