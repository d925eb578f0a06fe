#include "sched/placement/placer.h"

#include <numeric>
#include <ranges>

#include "fleet/node_match.h"
#include "sched/placement/preemption.h"
#include "sched/placement/score.h"

namespace gpuplan {

std::vector<HostId> Placer::HostsIn(const Labels& domain) const {
  const auto is_in = [&](HostId host) { return HasLabels(hosts[host].node.meta.labels, domain); };
  const HostId* namesake = hosts.Find(domain[kHostnameLabel]);
  if (namesake != nullptr && is_in(*namesake)) return {*namesake};
  std::vector<HostId> found;
  for (HostId host = 0; host < hosts.Size(); ++host) {
    if (is_in(host)) found.push_back(host);
  }
  return found;
}

std::optional<HostId> Placer::ChooseHost(Filter& filter, std::vector<HostId>& candidates,
                                         Placement& placement) {
  std::vector<HostId> feasible;
  std::vector<HostId> as_it_looks;  // To the scheduler, which does not see NUMA zones.
  for (const HostId host : candidates) {
    const std::optional<NodeRefusal> refusal = filter.Check(host);
    if (!refusal) feasible.push_back(host);
    if (refusal.value_or(NodeRefusal::kNuma) == NodeRefusal::kNuma) as_it_looks.push_back(host);
  }
  if (!feasible.empty()) {
    placement.numa_trap |=
        as_it_looks.size() > feasible.size() && !Has(feasible, BestHost(filter, as_it_looks, hosts));
    return BestHost(filter, feasible, hosts);
  }
  const std::optional<Clearing> clearing =
      as_it_looks.empty() ? FindClearing(filter, candidates, hosts) : std::nullopt;
  if (!clearing) return std::nullopt;
  for (const PodId victim : clearing->victims) {
    hosts.SetBound(victim, false);
    filter.neighbours.Count(hosts.PodAt(victim), -1);
    placement.victims.push_back(victim);
  }
  return clearing->host;
}

// Where nothing has room, it looks for pods to evict on a few hosts at a time.
std::optional<HostId> Placer::ChooseFromShortlist(Filter& filter, Shortlist& list, Placement& placement) {
  constexpr size_t kClearedAtOnce = 100;
  std::vector<HostId> some = list.Sample(filter, hosts);
  if (!some.empty()) return BestHost(filter, some, hosts);
  for (size_t left = MayPreempt(filter.shape, hosts) ? hosts.Size() : 0; left > 0; left -= some.size()) {
    some.resize(std::min(left, kClearedAtOnce));
    for (HostId& host : some) host = next_to_clear_++ % hosts.Size();
    std::ranges::sort(some);
    if (const std::optional<HostId> host = ChooseHost(filter, some, placement)) return host;
  }
  return std::nullopt;
}

Reasons Placer::ExplainRefusal(const Filter& filter, const Batch& batch, Shortlist* list) const {
  if (!explains) return {{Blocker::kUnknown, {"word.nothing"}}};
  if (list == nullptr || !list->IsEmpty()) return filter.Explain(HostsIn(batch.domain));
  if (list->refusal.empty()) list->refusal = filter.Explain(HostsIn(batch.domain));
  return list->refusal;
}

int64_t Placer::PlaceBatch(const Batch& batch, const PlacementRequest& request, bool large_nodes,
                           Placement& placement) {
  const PodShape& shape = *batch.shape;
  const bool samples = shortlists && batch.domain == Labels();
  std::vector<HostId> candidates = samples ? std::vector<HostId>() : HostsIn(batch.domain);

  std::optional<Filter> filter(std::in_place, shape, hosts, objects_);
  const bool may_grow = request.may_grow && batch.domain == Labels();
  for (int64_t placed = 0; placed < batch.count; ++placed) {
    Shortlist* list = samples ? &shortlists->Of(*filter, hosts) : nullptr;
    std::optional<HostId> host =
        samples ? ChooseFromShortlist(*filter, *list, placement) : ChooseHost(*filter, candidates, placement);

    if (const auto launch = !host && may_grow && hosts.Size() < limits::kTwinNodes
                                ? growth.LaunchFor(shape, large_nodes, hosts, objects_)
                                : std::nullopt) {
      placement.launches.push_back(*launch);
      candidates.push_back(host.emplace(launch->host));
      filter.emplace(shape, hosts, objects_);
    }
    if (!host) {
      if (placement.reasons.empty()) {
        placement.reasons = may_grow ? growth.Explain(shape, request.is_gang ? batch.count - placed : 1)
                                     : ExplainRefusal(*filter, batch, list);
      }
      return placed;
    }
    placement.pods.push_back(hosts.Bind({batch.shape, *host, request.job, request.now, request.are_real}));
    filter->neighbours.Count(hosts.PodAt(placement.pods.back()), 1);
  }
  return batch.count;
}

Placement Placer::PlaceInOrder(const PlacementRequest& request, const std::vector<size_t>& order,
                               bool large_nodes) {
  Placement placement{.counts = std::vector<int64_t>(request.batches.size())};
  for (const size_t i : order) {
    if (request.batches[i].count > 0) {
      placement.counts[i] = PlaceBatch(request.batches[i], request, large_nodes, placement);
    }
    if (!request.is_gang || placement.reasons.empty()) continue;
    Undo(placement);
    if (!placement.pods.empty()) {
      int64_t wanted = 0;
      for (const Batch& batch : request.batches) wanted += batch.count;
      placement.reasons.push_back({placement.reasons[0].blocker,
                                   {"why.gang", {{"there", placement.pods.size()}, {"wanted", wanted}}}});
    }
    return {.counts = std::vector<int64_t>(request.batches.size()), .reasons = std::move(placement.reasons)};
  }
  return placement;
}

// A gang has other chances: its largest pods first, and on new nodes of the largest kind.
Placement Placer::Place(const PlacementRequest& request) {
  std::vector<size_t> order(request.batches.size());
  std::iota(order.begin(), order.end(), 0);
  Placement first = PlaceInOrder(request, order, false);
  if (first.reasons.empty()) return first;
  if (!request.is_gang) {
    if (first.launches.empty()) return first;
    Undo(first);
    Placement second = PlaceInOrder(request, order, true);
    if (second.pods.size() > first.pods.size()) return second;
    Undo(second);
    return PlaceInOrder(request, order, false);
  }
  const std::vector<size_t> as_given = order;
  std::ranges::stable_sort(order, std::greater(), [&](size_t i) {
    const PodShape& shape = *request.batches[i].shape;
    return std::pair(GpusOf(shape), Amount(shape.requests, "cpu"));
  });
  for (const bool large_nodes : {false, true}) {
    if (large_nodes ? !request.may_grow : order == as_given) continue;
    if (Placement other = PlaceInOrder(request, order, large_nodes); other.reasons.empty()) return other;
  }
  return first;
}

void Placer::Undo(const Placement& placement) {
  for (const PodId pod : placement.pods) hosts.SetBound(pod, false);
  for (const Growth::Launch& launch : std::views::reverse(placement.launches)) growth.Cancel(launch, hosts);
  for (const PodId pod : placement.victims) {
    if (!Has(placement.pods, pod)) hosts.SetBound(pod, true);
  }
}

}  // namespace gpuplan
