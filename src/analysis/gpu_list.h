#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "model/cluster_view.h"

// Finding GPUs by name or text, and putting them in order.
namespace gpuplan {

struct ListedGpu {
  const Cluster* cluster = nullptr;
  const Gpu* gpu = nullptr;
};

// CLUSTER/NODE/INDEX, or its UUID if it has no index, or else its place on the node.
std::string GpuId(const Cluster& cluster, const Gpu& gpu);
// Whether `id` is its UUID, or ends its GpuId: NODE/INDEX and a bare index will do.
bool HasId(const Cluster& cluster, const Gpu& gpu, const std::string& id);

// All the names of each GPU and its holders, in lower case.
class SearchIndex {
 public:
  SearchIndex(const std::vector<ClusterView>& clusters, std::optional<Time> clock);

  // For each GPU of the cluster at this position: whether it has every word of the text.
  [[nodiscard]] std::vector<bool> Find(size_t cluster, const std::string& text) const;

 private:
  // Most names are shared by several GPUs, and most lack some letter of a word.
  struct Name {
    uint64_t letters = 0;
    std::string text;
    std::vector<size_t> gpus;
  };
  struct Names {
    std::vector<Name> names;
    size_t gpus = 0;
  };
  std::vector<Names> clusters_;
};

enum class SortKey {
  kCluster,
  kNode,
  kModel,
  kType,
  kUuid,
  kState,
  kUtilization,
  kMemory,
  kPower,
  kTemperature,
  kPool,
  kWorkload
};
constexpr auto NamesOf(SortKey) {
  return std::array{"cluster",     "node",   "model", "type",        "uuid", "state",
                    "utilization", "memory", "power", "temperature", "pool", "workload"};
}

struct GpuOrder {
  SortKey key = SortKey::kCluster;
  bool descending = false;
};

// What is unknown comes last either way, and equals keep their order.
void SortGpus(const GpuOrder& order, std::vector<ListedGpu>& gpus);

}  // namespace gpuplan
