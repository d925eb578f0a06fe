// Remedies that make room: idle holders end, pods move, or nodes are added.

#include <bit>
#include <set>

#include "analysis/explain/remedies.h"
#include "analysis/queues/rivals.h"
#include "analysis/simulate/fates.h"
#include "base/text.h"
#include "fleet/layout.h"
#include "fleet/node_match.h"

namespace gpuplan {
namespace {

constexpr size_t kMostInSubsets = 8;
constexpr size_t kMostClearingsTried = 24;
constexpr int64_t kMostNodesAdded = 512;

template <typename T>
std::vector<T> Subset(const std::vector<T>& all, unsigned mask) {
  std::vector<T> some;
  for (size_t i = 0; i < all.size(); ++i) {
    if ((mask >> i & 1) != 0) some.push_back(all[i]);
  }
  return some;
}

using Ending = std::pair<std::vector<size_t>, Effect>;

// The fewest jobs, and of those the ones with the fewest GPUs.
std::optional<Ending> FewestToEnd(const std::vector<size_t>& idle, Trials& trials) {
  std::vector<std::tuple<int, double, unsigned>> subsets;
  for (unsigned mask = 1; mask < 1U << idle.size(); ++mask) {
    double gpus = 0;
    for (const size_t id : Subset(idle, mask)) gpus += trials.scene.UseOfJob(id).held;
    subsets.emplace_back(std::popcount(mask), gpus, mask);
  }
  std::ranges::sort(subsets);
  for (const auto& [count, gpus, mask] : subsets) {
    if (const auto effect = trials.Try({.ended = Subset(idle, mask)})) {
      return Ending(Subset(idle, mask), *effect);
    }
  }
  return std::nullopt;
}

// Of too many to try every choice: the largest until it starts, less those that turn out not to be needed.
std::optional<Ending> EnoughToEnd(const std::vector<size_t>& idle, Trials& trials) {
  const auto least = trials.FindLeast(std::ssize(idle), [&](int64_t count) {
    return Attempt{.ended = {idle.begin(), idle.begin() + count}};
  });
  if (!least) return std::nullopt;
  Ending ending({idle.begin(), idle.begin() + least->step}, least->effect);
  for (size_t i = ending.first.size() - 1; i-- > 0;) {
    std::vector<size_t> fewer = ending.first;
    fewer.erase(fewer.begin() + static_cast<ptrdiff_t>(i));
    if (const auto effect = trials.Try({.ended = fewer})) ending = {fewer, *effect};
  }
  return ending;
}

// Pods whose leaving makes room on one node.
struct Vacancy {
  std::vector<PodId> pods;
  HostId host = 0;
  int64_t gpus = 0;
};

// A gang would lose all its work, and a pod that a topology placed comes back to the same node.
bool MayMove(const Resident& pod, const Trials& trials) {
  const Twin& twin = trials.scene.AsItIs();
  const TwinJob& job = twin.Jobs()[pod.job];
  const PodUse* use = pod.object != nullptr ? trials.scene.UseOf(*pod.object) : nullptr;
  const bool is_one_of_many = (job.is_gang || job.kind == "Job") && job.pods.size() > 1;
  return use != nullptr && !use->is_kept && job.kind != "DaemonSet" && !is_one_of_many &&
         !twin.IsPlacedByTopology(job) && !Has(trials.party.in_twin, pod.job);
}

void AddVacancies(HostId host, const PodShape& wanted, const Trials& trials,
                  std::vector<Vacancy>& vacancies) {
  const Hosts& hosts = trials.scene.AsItIs().Nodes().hosts;
  const std::string resource = GpuResourceIn(wanted.requests);
  const auto amount_of = [&](PodId pod, const std::string& name) {
    return Amount(hosts.PodAt(pod).shape->requests, name);
  };
  std::vector<PodId> movable = hosts[host].pods;
  std::erase_if(movable, [&](PodId pod) { return !MayMove(hosts.PodAt(pod), trials); });
  std::ranges::stable_sort(movable, std::greater(), [&](PodId pod) { return amount_of(pod, resource); });
  movable.resize(std::min(movable.size(), kMostInSubsets));
  std::vector<unsigned> enough;
  for (unsigned mask = 0; mask < 1U << movable.size(); ++mask) {
    if (std::ranges::any_of(enough, [&](unsigned part) { return (mask & part) == part; })) continue;
    const std::vector<PodId> pods = Subset(movable, mask);
    const auto freed = [&](const std::string& name) {
      int64_t sum = 0;
      for (const PodId pod : pods) sum += amount_of(pod, name);
      return sum;
    };
    if (!std::ranges::all_of(wanted.requests, [&](const auto& ask) {
          return ask.second <= hosts.Free(host, ask.first) + freed(ask.first);
        })) {
      continue;
    }
    enough.push_back(mask);
    if (!pods.empty()) vacancies.push_back({pods, host, freed(resource)});
  }
}

// A queue may have quota for only some of the nodes that suit a pod.
std::string KindOfNode(const Node& node, const PodShape& pod, const Objects& setup) {
  const bool is_tolerated = ToleratesNode(pod.spec->nodes, node);
  std::string kind = (is_tolerated ? "" : "~") + DescribeNode(node).value_or(NodeLayout()).model;
  for (const kueue::Flavor& flavor : setup.flavors) {
    if (HasLabels(node.meta.labels, flavor.node_labels)) kind += " " + flavor.meta.name;
  }
  return kind;
}

Remedy DescribeMove(const std::vector<PodId>& pods, const Effect& effect, const Scene& scene) {
  const Hosts& hosts = scene.AsItIs().Nodes().hosts;
  Remedy remedy{.kind = Remedy::Kind::kMovePods, .effect = effect, .count = std::ssize(pods)};
  std::vector<std::string> names;
  std::vector<std::string> nodes;
  bool has_bare = false;
  for (const PodId pod : pods) {
    const Pod& object = *remedy.pods.emplace_back(hosts.PodAt(pod).object);
    names.push_back(object.meta.ns + "/" + object.meta.name);
    if (!Has(nodes, object.node)) nodes.push_back(object.node);
    has_bare |= !object.meta.owner;
  }
  remedy.description = {"remedy.move-pods",
                        {{"count", pods.size()},
                         {"names", JoinSome(names, 6)},
                         {"nodes", JoinSome(nodes, 6)},
                         {"bare", Term{has_bare ? "remedy.bare-pods" : "word.nothing"}}}};
  return remedy;
}

}  // namespace

std::vector<Remedy> FreeIdle(const Wish& wish, Trials& trials) {
  const Scene& scene = trials.scene;
  std::vector<size_t> idle = wish.in_the_way;
  std::erase_if(idle, [&](size_t id) { return !scene.UseOfJob(id).IsAllIdle(); });
  std::ranges::stable_sort(idle, std::greater(), [&](size_t id) { return scene.UseOfJob(id).held; });
  const bool tries_all = idle.size() <= kMostInSubsets && trials.Affords(int64_t{1} << idle.size());
  const std::optional<Ending> ending = tries_all ? FewestToEnd(idle, trials) : EnoughToEnd(idle, trials);
  if (!ending) return {};
  Remedy remedy{
      .kind = Remedy::Kind::kFreeIdle, .effect = ending->second, .count = std::ssize(ending->first)};
  GpuUse use;
  std::vector<std::string> names;
  for (const size_t id : ending->first) {
    use.Add(scene.UseOfJob(id));
    names.push_back(remedy.jobs.emplace_back(NameOfJob(scene.AsItIs().Jobs()[id])).Text());
  }
  remedy.description = {"remedy.free-idle",
                        {{"count", names.size()},
                         {"names", JoinSome(names, 6)},
                         {"gpus", use.held},
                         {"time", use.idle_for.value_or(Duration())}}};
  return {remedy};
}

std::vector<Remedy> MovePods(const Wish& wish, Trials& trials) {
  const Twin& twin = trials.scene.AsItIs();
  const Hosts& hosts = twin.Nodes().hosts;
  const PodShape& largest =
      **std::ranges::max_element(wish.pods, {}, [](const SharedShape& pod) { return GpusOf(*pod); });
  std::vector<Vacancy> vacancies;
  for (HostId host = 0; host < hosts.Size(); ++host) {
    if (Suits(hosts[host].node, largest) && !hosts[host].node.cordoned) {
      AddVacancies(host, largest, trials, vacancies);
    }
  }
  std::ranges::stable_sort(vacancies, {},
                           [](const Vacancy& each) { return std::pair(each.pods.size(), each.gpus); });
  for (size_t i = 0; i < std::min(vacancies.size(), kMostClearingsTried) && trials.Affords(8); ++i) {
    if (const auto effect = trials.Try({.moved = vacancies[i].pods})) {
      return {DescribeMove(vacancies[i].pods, *effect, trials.scene)};
    }
  }
  // It may need several nodes. Clearing more than that would leave the pods nowhere to go, so they are added
  // one by one.
  std::set<HostId> cleared;
  std::vector<PodId> moved;
  for (const Vacancy& each : vacancies) {
    if (std::ssize(cleared) == wish.lacking_pods || !cleared.insert(each.host).second) continue;
    Append(moved, each.pods);
    if (const auto effect = cleared.size() > 1 ? trials.Try({.moved = moved}) : std::nullopt) {
      return {DescribeMove(moved, *effect, trials.scene)};
    }
  }
  return {};
}

std::vector<Remedy> AddNodes(const Wish& wish, Trials& trials) {
  const Twin& twin = trials.scene.AsItIs();
  const PodShape& largest =
      **std::ranges::max_element(wish.pods, {}, [](const SharedShape& pod) { return GpusOf(*pod); });
  const std::string resource = GpuResourceIn(largest.requests);
  NameMap<const Node*> models;  // The largest of each kind.
  for (const Node& node : trials.scene.setup.nodes) {
    if (!Suits(node, largest)) continue;
    const Node*& model = models[KindOfNode(node, largest, trials.scene.setup)];
    if (model == nullptr || Amount(node.capacity, resource) > Amount(model->capacity, resource)) {
      model = &node;
    }
  }
  int64_t waiting = 0;
  for (const size_t id : twin.PlacementOrder()) {
    waiting += Has(trials.party.in_twin, id) ? 0 : twin.Jobs()[id].Lacking();
  }
  for (const auto& [id, gang] : twin.Volcano().gangs) {
    waiting += Has(trials.party.in_twin, id) ? 0 : twin.Jobs()[id].Lacking();
  }
  std::optional<Remedy> best;
  for (const auto& [name, node] : models) {
    const int64_t most = best ? *best->count - 1 : std::min(wish.lacking_pods + waiting, kMostNodesAdded);
    const std::string& like = node->meta.name;
    const auto least =
        trials.FindLeast(most, [&](int64_t count) { return Attempt{.nodes = {{like, count}}}; });
    if (least) {
      best = {Remedy::Kind::kAddNodes,
              {"remedy.add-nodes", {{"count", least->step}, {"name", like}}},
              least->effect,
              least->step,
              like};
    }
  }
  return best ? std::vector{*best} : std::vector<Remedy>();
}

}  // namespace gpuplan
