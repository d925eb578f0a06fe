#include "sched/kueue/obstacle.h"

namespace gpuplan::kueue {
namespace {

Reason ExplainDomains(const Obstacle& obstacle, const PodSet& pods, Arguments arguments) {
  const bool is_required = pods.topology.mode == TopologyMode::kRequired;
  Append(arguments, {{"level", pods.topology.level}, {"wanted", obstacle.wanted}, {"there", obstacle.there}});
  const Blocker blocker = is_required ? Blocker::kTopology : Blocker::kCapacity;
  if (obstacle.kind == Obstacle::Kind::kDomainsFull) {
    return {blocker, {is_required ? "why.domain-full" : "why.topology-full", arguments}};
  }
  return {blocker, {is_required ? "why.domain-small" : "why.topology-small", arguments}};
}

Reason ExplainOne(const Obstacle& obstacle, const Entry& entry, const Board& board) {
  using Kind = Obstacle::Kind;
  const PodSet& pods = entry.shape->sets[obstacle.set].pods;
  const std::string& resource = board.resources[obstacle.resource];
  Arguments arguments = {{"queue", entry.queue->spec.meta.name}, {"pods", pods.name}, {"resource", resource}};
  if (obstacle.kind == Kind::kNotCovered) return {Blocker::kConfiguration, {"why.not-covered", arguments}};
  arguments.emplace_back("flavor", board.flavor_names[obstacle.flavor]);
  switch (obstacle.kind) {
    case Kind::kDomainsFull:
    case Kind::kDomainsTooSmall:
      return ExplainDomains(obstacle, pods, arguments);
    case Kind::kQuotaInUse:
    case Kind::kAboveCeiling:
      Append(arguments, {{"wanted", AmountText(resource, obstacle.wanted)},
                         {"there", AmountText(resource, obstacle.there)}});
      return {Blocker::kQuota,
              {obstacle.kind == Kind::kQuotaInUse ? "why.quota-in-use" : "why.above-ceiling", arguments}};
    case Kind::kTaint:
      return {Blocker::kAffinity, {"why.flavor-taint", arguments}};
    case Kind::kAffinity:
      return {Blocker::kAffinity, {"why.flavor-affinity", arguments}};
    case Kind::kTwoTopologies:
      return {Blocker::kConfiguration, {"why.two-topologies", arguments}};
    case Kind::kOnlyTopology:
      return {Blocker::kConfiguration, {"why.only-topology", arguments}};
    case Kind::kNoLevel:
      arguments.emplace_back("level", pods.topology.level);
      return {Blocker::kConfiguration, {"why.no-level", arguments}};
    case Kind::kNoTopology:
    case Kind::kNotCovered:
      break;
  }
  return {Blocker::kConfiguration, {"why.no-topology", arguments}};
}

}  // namespace

Reasons Explain(std::vector<Obstacle> obstacles, const Entry& entry, const Board& board) {
  std::ranges::stable_sort(obstacles, {}, &Obstacle::kind);
  Reasons reasons;
  for (const Obstacle& obstacle : obstacles) reasons.push_back(ExplainOne(obstacle, entry, board));
  return reasons;
}

}  // namespace gpuplan::kueue
