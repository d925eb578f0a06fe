#include "analysis/queues/rivals.h"

#include "analysis/queues/place_in_line.h"
#include "analysis/simulate/fates.h"
#include "fleet/node_match.h"
#include "sched/kueue/share.h"

namespace gpuplan {
namespace {

Rival RivalOf(size_t id, const Scene& scene) {
  const Twin& twin = scene.AsItIs();
  const TwinJob& job = twin.Jobs()[id];
  const JobFate fate = SizeOf(job, twin);
  const kueue::Queue* queue = job.workload ? twin.Kueue()[job.entry].queue : nullptr;
  return {id,
          fate.name,
          fate.queue,
          fate.size,
          scene.UseOfJob(id),
          fate.admission ? queue->node != nullptr && kueue::Borrows(*queue->node) : fate.borrows,
          IsWaiting(fate.state) ? scene.Since(scene.PartyOf(id).WaitingSince()) : std::nullopt};
}

// Whether it holds some of a resource of the other's, in a flavor that the other's queue has, in the same
// tree.
bool SharesQuota(const kueue::Entry& holder, const kueue::Queue& queue, const std::string& resource,
                 const kueue::Board& board) {
  if (!holder.HoldsQuota() || holder.queue->node == nullptr || holder.queue->node->tree != queue.node->tree) {
    return false;
  }
  return std::ranges::any_of(holder.holding.usage, [&](const kueue::Charge& charge) {
    return charge.amount > 0 && queue.node->cells[charge.slot].listed &&
           (resource.empty() || board.resources[queue.node->tree->pairs[charge.slot].resource] == resource);
  });
}

// Under proportion every queue's share depends on the others. Under capacity, a limit binds the queues below
// it.
std::vector<size_t> HoldersInVolcano(const Party& party, const Standing& standing, const Twin& twin) {
  const volcano::QueueTree& tree = twin.Volcano().queues;
  std::optional<size_t> top = tree.Find(standing.queue);
  for (const Argument& each : standing.summary.arguments) {
    if (each.name == "queue") top = tree.Find(std::get<std::string>(each.value));
  }
  const bool is_of_all = standing.summary.id == "why.volcano-deserved";
  std::vector<size_t> holders;
  for (const auto& [id, gang] : twin.Volcano().gangs) {
    if (!top || !gang.queue || gang.pods.empty() || Has(party.in_twin, id)) continue;
    const bool has_some =
        standing.resource.empty() || Amount(RequestsOf(twin.Jobs()[id], twin), standing.resource) > 0;
    if (has_some && (is_of_all || tree.IsAtOrBelow(*gang.queue, *top))) holders.push_back(id);
  }
  return holders;
}

std::vector<size_t> QueueLineOf(const Standing& standing, const Scene& scene) {
  if (standing.is_volcanos && scene.live.Listed("Pod")) return VolcanoLinesOf(scene.AsItIs())[standing.queue];
  return scene.SeesKueue() ? LinesOf(scene.AsItIs())[standing.queue] : std::vector<size_t>();
}

}  // namespace

PlaceInLine FindPlaceInLine(const Party& party, const Standing& standing, const Scene& scene) {
  const Twin& twin = scene.AsItIs();
  for (const bool is_of_queue : {true, false}) {
    if (!is_of_queue && !scene.live.Listed("Pod")) continue;
    const std::vector<size_t> line =
        is_of_queue ? QueueLineOf(standing, scene) : PendingLinesOf(twin)[standing.resource];
    const auto own = std::ranges::find_first_of(line, party.in_twin);
    if (own == line.end()) continue;
    PlaceInLine place{own - line.begin() + 1, std::ssize(line)};
    std::for_each(line.begin(), own, [&](size_t id) { place.ahead.push_back(RivalOf(id, scene)); });
    return place;
  }
  return {};
}

std::vector<SharedShape> PodsLacking(const Party& party, const Scene& scene) {
  const Twin& twin = scene.AsItIs();
  std::vector<SharedShape> pods;
  for (const size_t id : party.in_twin) {
    const TwinJob& job = twin.Jobs()[id];
    for (const TwinJob::Lack& lack : job.lacks) pods.push_back(lack.waiting.shape);
    if (twin.StateOf(job) != TwinJob::State::kQueued) continue;
    for (const PodSet& set : job.workload->pod_sets) {
      pods.push_back(ShapeOfPod(job.ns, set.labels, set.spec, scene.setup));
    }
  }
  return pods;
}

// Taints are left out: a flavor may add the toleration.
bool Suits(const Node& node, const PodShape& pod) {
  return SelectsNode(pod.spec->nodes, node) &&
         std::ranges::all_of(pod.volumes,
                             [&](const auto& volume) { return SelectsNode(volume.second, node); }) &&
         std::ranges::all_of(pod.requests, [&](const auto& ask) {
           return ask.second <= Amount(node.allocatable, ask.first);
         });
}

std::vector<size_t> Holders::Behind(Blocker blocker) const {
  if (blocker == Blocker::kQuota || blocker == Blocker::kQueueOrder) return of_quota;
  const bool is_of_room = Has(
      std::array{Blocker::kCapacity, Blocker::kFragmentation, Blocker::kTopology, Blocker::kVolume}, blocker);
  return is_of_room ? of_nodes : std::vector<size_t>();
}

Holders FindHolders(const Party& party, const Standing& standing, const Scene& scene) {
  const Twin& twin = scene.AsItIs();
  const Hosts& hosts = twin.Nodes().hosts;
  const std::vector<SharedShape> pods = PodsLacking(party, scene);
  std::vector<bool> suits(hosts.Size());
  for (HostId host = 0; host < hosts.Size(); ++host) {
    suits[host] = std::ranges::any_of(pods, [&](const SharedShape& pod) {
      return (GpusOf(*pod) != GpuCount() || standing.size == GpuCount()) && Suits(hosts[host].node, *pod);
    });
  }
  const kueue::Queue* queue = FindOrNull(twin.Kueue().Queues(), standing.queue);
  const bool waits_for_kueue =
      queue != nullptr && queue->node != nullptr && std::ranges::any_of(party.in_twin, [&](size_t id) {
        return twin.StateOf(twin.Jobs()[id]) == TwinJob::State::kQueued;
      });
  Holders holders;
  for (size_t id = 0; id < twin.Jobs().size(); ++id) {
    const TwinJob& job = twin.Jobs()[id];
    if (Has(party.in_twin, id) || job.kind == "DaemonSet") continue;
    const auto has_gpus = [&] { return SizeOf(job, twin).size != GpuCount(); };
    if (waits_for_kueue
            ? job.workload &&
                  SharesQuota(twin.Kueue()[job.entry], *queue, standing.resource, twin.Kueue().State())
            : job.ns == party.name.ns && twin.StateOf(job) != TwinJob::State::kQueued && has_gpus()) {
      holders.of_quota.push_back(id);
    }
    if (std::ranges::any_of(job.pods, [&](PodId pod) { return suits[hosts.PodAt(pod).host]; }) &&
        has_gpus()) {
      holders.of_nodes.push_back(id);
    }
  }
  if (standing.is_volcanos && standing.summary.id != "why.resource-quota") {
    holders.of_quota = HoldersInVolcano(party, standing, twin);
  }
  return holders;
}

std::vector<Rival> DescribeHolders(const std::vector<size_t>& jobs, const Scene& scene) {
  std::vector<Rival> holders;
  holders.reserve(jobs.size());
  for (const size_t id : jobs) holders.push_back(RivalOf(id, scene));
  std::ranges::stable_sort(holders, std::greater(), [](const Rival& each) {
    return std::tuple(each.use.IsAllIdle(), each.borrows, each.size);
  });
  return holders;
}

}  // namespace gpuplan
