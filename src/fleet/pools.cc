#include "fleet/pools.h"

#include <set>

#include "fleet/layout.h"
#include "fleet/node_match.h"
#include "fleet/owners.h"

namespace gpuplan {
namespace {

Pool PoolOf(const std::string& model, const std::string& profile, bool is_slice, GpuType sharing) {
  Pool pool{.model = model, .mode = is_slice ? Mode::kMig : Mode::kGpu, .profile = profile};
  if (sharing != GpuType::kFull) pool.mode = Mode::kVgpu;
  pool.name = fmt::format("{}/{}{}{}", model.empty() ? "unknown" : model, NameOf(pool.mode),
                          profile.empty() ? "" : "/", profile);
  return pool;
}

// By resource, then by pool: the nodes that offer it. A node that was not listed is null.
using NodesByPool = NameMap<std::set<const Node*>>;

NameMap<NodesByPool> IndexOffers(const Objects& objects, const std::vector<Gpu>& gpus) {
  NameMap<NodesByPool> offers;
  for (const Gpu& gpu : gpus) {
    const Node* node = FindObject(objects.nodes, "", gpu.node);
    for (const Device* device : gpu.Devices()) offers[device->resource][device->pool].insert(node);
  }
  return offers;
}

// Admission may yet add the toleration that a manifest lacks, so taints only choose between pools.
std::vector<std::string> EligiblePools(const NodeConstraints& constraints, const NodesByPool& pools) {
  std::vector<std::string> selected;
  std::vector<std::string> tolerated;
  for (const auto& [pool, nodes] : pools) {
    const auto selects = [&](const Node* node) { return node == nullptr || SelectsNode(constraints, *node); };
    const auto fits = [&](const Node* node) {
      return node == nullptr || (ToleratesNode(constraints, *node) && selects(node));
    };
    if (!std::ranges::any_of(nodes, selects)) continue;
    selected.push_back(pool);
    if (std::ranges::any_of(nodes, fits)) tolerated.push_back(pool);
  }
  return tolerated.empty() ? selected : tolerated;
}

}  // namespace

std::vector<Pool> AssignPools(std::vector<Gpu>& gpus) {
  NameMap<Pool> by_name;
  const auto join = [&](Device& device, const Pool& pool) {
    device.pool = pool.name;
    by_name.try_emplace(device.pool, pool);
  };
  for (Gpu& gpu : gpus) {
    if (!gpu.mig) join(gpu, PoolOf(gpu.model, "", false, gpu.sharing));
    for (Slice& slice : gpu.slices) join(slice, PoolOf(gpu.model, slice.profile, true, slice.sharing));
  }
  std::vector<Pool> pools;
  pools.reserve(by_name.size());
  for (auto& [name, pool] : by_name) pools.push_back(std::move(pool));
  return pools;
}

std::vector<PendingPod> FindPending(const Objects& objects, const std::vector<Gpu>& gpus,
                                    std::string_view team_label) {
  NameMap<NodesByPool> offers = IndexOffers(objects, gpus);
  std::vector<PendingPod> pending;
  for (const Pod& pod : objects.pods) {
    if (!pod.IsPending()) continue;
    for (const auto& [resource, units] : pod.requests) {
      if (units <= 0 || !IsGpuResource(resource)) continue;
      Holder holder = DescribeHolder(objects, {pod.meta.ns, pod.meta.name}, team_label);
      holder.units = units;
      pending.push_back({std::move(holder), resource, EligiblePools(pod.constraints, offers[resource])});
    }
  }
  return pending;
}

}  // namespace gpuplan
