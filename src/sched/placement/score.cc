#include "sched/placement/score.h"

#include <cmath>

#include "fleet/node_match.h"

namespace gpuplan {
namespace {

constexpr int64_t kFullScore = 100;
using Scores = std::vector<int64_t>;

Scores ScaledToHighest(Scores scores, bool reversed) {
  const int64_t highest = std::ranges::max(scores);
  for (int64_t& score : scores) {
    score = highest > 0 ? kFullScore * score / highest : 0;
    if (reversed) score = kFullScore - score;
  }
  return scores;
}

Scores ScaledToRange(Scores scores) {
  const auto [lowest, highest] = std::ranges::minmax(scores);
  for (int64_t& score : scores) {
    score = highest > lowest ? kFullScore * (score - lowest) / (highest - lowest) : 0;
  }
  return scores;
}

Scores SpreadScores(const std::vector<std::optional<int64_t>>& crowding) {
  const int64_t highest = std::ranges::max(crowding).value_or(0);
  int64_t lowest = highest;
  for (const std::optional<int64_t>& each : crowding) lowest = std::min(lowest, each.value_or(lowest));
  Scores scores;
  for (const std::optional<int64_t>& each : crowding) {
    const int64_t score =
        highest > 0 ? kFullScore * (highest + lowest - each.value_or(0)) / highest : kFullScore;
    scores.push_back(each ? score : 0);
  }
  return scores;
}

// Both look at CPU and memory alone: GPUs filter nodes, and do not rank them.
class ResourceScores {
 public:
  ResourceScores(const PodShape& shape, NameTable& resources)
      : cpu_(resources.IdOf("cpu")),
        memory_(resources.IdOf("memory")),
        weight_(WeightOf(shape)),
        asked_{Amount(shape.requests, "cpu"), Amount(shape.requests, "memory")} {}

  [[nodiscard]] int64_t LeastAllocated(const Host& host) const {
    const auto left = [&](Id resource, int64_t used) {
      const int64_t all = host.Allocatable(resource);
      return used < all ? (all - used) * kFullScore / all : 0;
    };
    return (left(cpu_, host.weight.cpu + weight_.cpu) + left(memory_, host.weight.memory + weight_.memory)) /
           2;
  }

  [[nodiscard]] int64_t Balanced(const Host& host) const {
    if (asked_.cpu == 0 && asked_.memory == 0) return 0;
    const auto part = [&](Id resource, int64_t asked) {
      const auto all = static_cast<double>(std::max<int64_t>(1, host.Allocatable(resource)));
      return std::min(1.0, static_cast<double>(host.Requested(resource) + asked) / all);
    };
    return static_cast<int64_t>((1 - std::abs(part(cpu_, asked_.cpu) - part(memory_, asked_.memory)) / 2) *
                                kFullScore);
  }

 private:
  Id cpu_;
  Id memory_;
  Weight weight_;
  Weight asked_;
};

}  // namespace

std::vector<int64_t> PreferenceScores(const Filter& filter, std::span<const HostId> feasible,
                                      const Hosts& hosts) {
  const PodSpec& spec = *filter.shape.spec;
  const auto each_host = [&](const auto& score_of) {
    Scores scores;
    scores.reserve(feasible.size());
    for (const HostId host : feasible) scores.push_back(score_of(hosts[host]));
    return scores;
  };
  Scores total(feasible.size());
  const auto add = [&](int64_t weight, const Scores& scores) {
    for (size_t i = 0; i < total.size(); ++i) total[i] += weight * scores[i];
  };
  const auto unwelcome_taints = [&](const Host& host) {
    return std::ranges::count_if(host.node.taints, [&](const Taint& taint) {
      return taint.effect == "PreferNoSchedule" && !IsTolerated(taint, spec.nodes.tolerations);
    });
  };
  const auto preferred = [&](const Host& host) {
    int64_t sum = 0;
    for (const NodePreference& each : spec.preferences) {
      sum += TermHolds(each.term, host.node) ? each.weight : 0;
    }
    return sum;
  };
  add(3, ScaledToHighest(each_host(unwelcome_taints), true));
  add(2, ScaledToHighest(each_host(preferred), false));
  add(2, ScaledToRange(each_host([&](const Host& host) { return filter.neighbours.Attraction(host.node); })));
  if (!spec.spread.empty()) add(2, SpreadScores(filter.neighbours.Crowding(feasible)));
  return total;
}

HostId BestHost(const Filter& filter, std::span<const HostId> feasible, Hosts& hosts) {
  const ResourceScores resources(filter.shape, hosts.ResourceNames());
  Scores total = PreferenceScores(filter, feasible, hosts);
  for (size_t i = 0; i < total.size(); ++i) {
    total[i] += resources.LeastAllocated(hosts[feasible[i]]) + resources.Balanced(hosts[feasible[i]]);
  }
  return feasible[static_cast<size_t>(std::ranges::max_element(total) - total.begin())];
}

}  // namespace gpuplan
