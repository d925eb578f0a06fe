#pragma once

#include <cstdint>
#include <list>
#include <optional>
#include <string>

#include "analysis/waste/past_nodes.h"
#include "fleet/layout.h"

namespace gpuplan {

// What a node had at some past time.
struct NodeShape {
  // What is known of it besides what it offered.
  struct Evidence {
    const PastNode& past;
    int64_t gpus_seen = 0;  // By telemetry.
    const PresentNode* present = nullptr;
  };

  // `offered` is null if the history does not have the node.
  NodeShape(const Node* offered, const Evidence& evidence);

  // Of the devices with this profile, or of whole GPUs.
  [[nodiscard]] const Stock* StockOf(std::string_view profile) const;
  // Adds one if there is none.
  const Stock* StockOffering(std::string_view resource);

  int64_t gpus = 0;
  std::string model;
  double unhealthy = 0;
  bool counted_by_units = false;  // With no label and no telemetry, each unit is taken for a GPU.

 private:
  void CountReplicas(const NodeLayout& layout, const Evidence& evidence);
  std::map<const Stock*, int64_t> CountSlices(const PastNode& past, bool all_are_mig);

  std::list<Stock> stocks_ = {Stock()};
};

}  // namespace gpuplan
