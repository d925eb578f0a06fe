#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "model/objects.h"
#include "sources/history/metric_store.h"

namespace gpuplan {

struct ClusterMatch {
  std::optional<Selector> selector;  // Empty if the store needs none.
  size_t nodes = 0;                  // Of the cluster's, those that the store knows.
  std::set<std::string> uuids;       // The GPUs on them.
};

// LABEL=VALUE, as the user gives it.
Result<Selector> ParseSelector(std::string_view text);

// Finds the label that picks a cluster's GPU series out of a store, by matching node names. Refuses when
// more than one answer fits, or none does although the store is plainly shared.
Result<ClusterMatch> InferClusterLabel(const std::vector<Labels>& gpu_series, std::string_view cluster,
                                       const Objects& objects);

Failure AmbiguousCluster(std::string_view cause, std::string_view cluster, std::string_view label = "LABEL");

}  // namespace gpuplan
