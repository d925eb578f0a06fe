#include "analysis/serving/room.h"

#include <set>

#include "analysis/queues/scene.h"
#include "analysis/serving/replica.h"
#include "analysis/waste/idle.h"
#include "fleet/node_match.h"
#include "model/catalogue.h"
#include "sched/placement/node_kinds.h"

namespace gpuplan::serving {
namespace {

constexpr std::string_view kWholeGpu = "nvidia.com/gpu";
constexpr std::string_view kSlicePrefix = "nvidia.com/mig-";

bool IsAllowedOn(const PodShape& pod, const Node* node) {
  return node != nullptr && !node->cordoned && SelectsNode(pod.spec->nodes, *node) &&
         ToleratesNode(pod.spec->nodes, *node);
}

// Only under the mixed strategy does each layout have resources of its own.
bool MayBeRecut(const Gpu& gpu, const std::string& wanted) {
  const std::vector<const Device*> devices = gpu.Devices();
  const auto is_spare = [&](const Device* device) {
    return device->state == State::kFree && device->replicas == 1 &&
           (gpu.mig ? device->resource.starts_with(kSlicePrefix) : device->resource == kWholeGpu);
  };
  return !devices.empty() && std::ranges::all_of(devices, is_spare) &&
         std::ranges::any_of(devices, [&](const Device* device) { return device->resource != wanted; });
}

// The part of such a node that one pod takes, counting what is left over beside the last.
double ShareOfNode(const PodShape& pod, const Node& node) {
  int64_t fitting = limits::kPodsPerSet;
  for (const auto& [name, amount] : pod.requests) {
    if (amount > 0) fitting = std::min(fitting, Amount(node.allocatable, name) / amount);
  }
  return ShareOf(1, fitting).value_or(0);
}

}  // namespace

const std::map<size_t, Duration>& RoomFinder::IdleServices(size_t site) {
  const auto [entry, is_new] = idle_.try_emplace(site);
  if (!is_new || !world_.clock) return entry->second;
  const Site& its = world_.sites[site];
  Notes unheard;  // They are about the idle rule, which `waste` reports on.
  const Result<IdleHolders> found = FindIdleHolders(
      its.holdings, *its.view, {.settings = world_.settings, .clock = *world_.clock}, unheard);
  Notes own(its.Name());
  if (!found) own.Gap(found.error().In("reading history"));
  if (found && !found->judged) own.Assume("note.idle-unjudged");
  Append(notes, own.Take());
  std::map<PodName, Duration> idle_pods;
  for (const IdleHolder& holder : found ? found->holders : std::vector<IdleHolder>()) {
    if (holder.verdict != Verdict::kIdle) continue;
    for (const std::string& pod : holder.pods) idle_pods[{holder.ns, pod}] = holder.idle_for;
  }
  for (const size_t id : world_.IdsIn(site)) {
    const Service& service = world_.services[id];
    Duration shortest = service.holdings.empty() ? Duration::zero() : Duration::max();
    for (const Holding* holding : service.holdings) {
      const Duration* idle_for = FindOrNull(idle_pods, holding->pod);
      shortest = std::min(shortest, idle_for != nullptr ? *idle_for : Duration::zero());
    }
    const bool had_load = service.HadLoad(world_.settings.thresholds.idle_below);
    if (shortest > Duration::zero() && !had_load) entry->second[id] = shortest;
  }
  return entry->second;
}

std::vector<Move::Idler> RoomFinder::Idlers(const Lack& lack) {
  const Service& wanting = world_.services[lack.service];
  const Objects& setup = world_.sites[wanting.site].setup;
  std::vector<Move::Idler> idlers;
  for (const auto& [id, idle_for] : IdleServices(wanting.site)) {
    double units = 0;
    for (const Holding* holding : world_.services[id].holdings) {
      if (!IsAllowedOn(*lack.pod, FindObject(setup.nodes, "", holding->object->node))) continue;
      for (const HeldDevice& held : holding->devices) {
        units += held.device->pool == wanting.pool ? static_cast<double>(held.holder->units) : 0;
      }
    }
    if (units > 0 && id != lack.service) idlers.push_back({id, units, idle_for});
  }
  std::ranges::stable_sort(idlers, std::greater(), &Move::Idler::units);
  return idlers;
}

std::vector<Move::Recut> RoomFinder::Recuts(const Lack& lack) const {
  const Service& service = world_.services[lack.service];
  const Site& site = world_.sites[service.site];
  const Cluster& cluster = site.view->cluster;
  const auto pool = std::ranges::find(cluster.pools, service.pool, &Pool::name);
  const std::string wanted = GpuResourceIn(lack.pod->requests);
  if (pool == cluster.pools.end() || !SupportsMig(pool->model)) return {};
  std::optional<int> devices;
  if (pool->mode == Mode::kGpu && wanted == kWholeGpu) devices = 1;
  if (pool->mode == Mode::kMig && wanted.starts_with(kSlicePrefix)) {
    devices = InstancesPerGpu(pool->model, pool->profile);
  }
  std::vector<Move::Recut> recuts;
  for (const Gpu& gpu : cluster.gpus) {
    if (devices && gpu.model == pool->model && MayBeRecut(gpu, wanted) &&
        IsAllowedOn(*lack.pod, FindObject(site.setup.nodes, "", gpu.node))) {
      recuts.push_back({&gpu, wanted, *devices});
    }
  }
  // A GPU that is in MIG mode already needs no reset.
  std::ranges::stable_partition(recuts, [](const Move::Recut& each) { return each.gpu->mig; });
  return recuts;
}

std::optional<Move> RoomFinder::Nodes(const Lack& lack, const std::vector<Lack>& all) const {
  const Service& service = world_.services[lack.service];
  const Site& site = world_.sites[service.site];
  const std::string resource = GpuResourceIn(lack.pod->requests);
  std::set<std::string_view> in_pool;
  for (const Gpu& gpu : site.view->cluster.gpus) {
    const auto is_of_pool = [&](const Device& device) { return device.pool == service.pool; };
    if (is_of_pool(gpu) || std::ranges::any_of(gpu.slices, is_of_pool)) in_pool.insert(gpu.node);
  }
  const Node* like = nullptr;
  for (const Node& node : site.setup.nodes) {
    const bool is_larger =
        like == nullptr || Amount(node.capacity, resource) > Amount(like->capacity, resource);
    if (is_larger && in_pool.contains(node.meta.name) && CouldHold(node, *lack.pod) &&
        !(site.loses_zone && Has(site.lost_nodes, node.meta.name))) {
      like = &node;
    }
  }
  if (like == nullptr) return std::nullopt;
  double nodes = 0;
  for (const Lack& each : all) {
    if (!CouldHold(*like, *each.pod)) continue;
    const int64_t pods = Times(each.replicas, world_.services[each.service].pods_per_replica);
    nodes += static_cast<double>(pods) * ShareOfNode(*each.pod, *like);
  }
  Move move{.site = service.site,
            .pool = service.pool,
            .count = std::clamp<int64_t>(RoundUp(nodes), 1, limits::kTwinNodes),
            .like = like->meta.name};
  for (const NodePool& pool : site.setup.node_pools) {
    if (!pool.grows || pool.limits.empty() || !IsMember(like->meta, pool)) continue;
    move.kind = Move::Kind::kPoolLimit;
    move.node_pool = pool.meta.name;
  }
  return move;
}

}  // namespace gpuplan::serving
