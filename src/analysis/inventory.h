#pragma once

#include <optional>
#include <vector>

#include "analysis/filter.h"
#include "analysis/gpu_history.h"
#include "analysis/gpu_list.h"
#include "analysis/health.h"
#include "analysis/pool_census.h"
#include "model/finding.h"
#include "model/fleet.h"
#include "model/inputs.h"

namespace gpuplan {

struct InventorySummary {
  int64_t nodes = 0;
  int64_t gpus = 0;
  int64_t slices = 0;
  int64_t held = 0;
  int64_t held_unknown = 0;
  StateCounts states;

  void Add(const Gpu& gpu);
  // Empty if it is unknown whether some GPU is held.
  [[nodiscard]] std::optional<double> AllocatedRatio() const;
};

// Points into the clusters that it was made from.
struct Inventory {
  struct Part {
    const Cluster* cluster = nullptr;
    std::vector<const Gpu*> gpus;
    InventorySummary summary;
  };

  InventorySummary summary;
  std::vector<Part> clusters;
  std::vector<ListedGpu> gpus;  // Those of all the parts, in the order that was asked for.
  std::map<const Gpu*, GpuHistory> histories;
  std::vector<PoolCensus> pools;
  std::vector<Incident> incidents;
  std::vector<Finding> findings;
  std::vector<Note> notes;
};

struct InventoryRequest {
  GpuFilter filter;
  std::vector<std::string> ids;
  std::string search;
  std::optional<GpuOrder> order;
};

// `index` is needed only for a search.
Inventory TakeInventory(const std::vector<ClusterView>& clusters, const FleetHealth& health,
                        const SearchIndex* index, const InventoryRequest& request);

}  // namespace gpuplan
