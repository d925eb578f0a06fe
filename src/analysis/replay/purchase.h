#pragma once

#include <optional>
#include <vector>

#include "analysis/replay/results.h"

// How long jobs would wait with more nodes.
namespace gpuplan::replay {

struct PurchaseRequest {
  TraceNode shape;
  Policy policy = Policy::kBestFit;
  std::optional<Duration> target_wait;  // For the p95.
};

struct PurchaseRow {
  int64_t nodes = 0;  // Added.
  int64_t gpus = 0;   // That jobs may then use.
  Figures figures;
  bool meets_target = false;
};

// From no nodes to as many as leave no one waiting, by rising size. With a target, the fewest that were found
// to meet it are among them. The tenants share all the nodes, since today's quotas would leave the new ones
// empty.
std::vector<PurchaseRow> PurchaseTable(const Trace& trace, const std::vector<TraceNode>& nodes,
                                       const PurchaseRequest& request);

}  // namespace gpuplan::replay
