#include "sched/volcano/scores.h"

#include <cmath>
#include <numeric>

#include "sched/placement/score.h"

namespace gpuplan::volcano {
namespace {

constexpr double kBestScore = 100;

// nodeorder's scores for resources. Its balance, unlike kube-scheduler's, counts NVIDIA's GPUs.
class NodeOrder {
 public:
  NodeOrder(const Config& config, const PodShape& shape, const Amounts& pod, NameTable& resources)
      : config_(config),
        pod_(pod),
        weight_(WeightOf(shape)),
        balanced_{resources.IdOf("cpu"), resources.IdOf("memory")} {
    if (const Id* gpu = resources.Find("nvidia.com/gpu"); gpu != nullptr && pod[*gpu] > 0)
      balanced_.push_back(*gpu);
  }

  [[nodiscard]] double Score(const Host& host) const {
    const auto used = [&](size_t which, int64_t amount) {
      return PartOf(host, balanced_[which], static_cast<double>(amount));
    };
    const double most =
        (used(0, host.weight.cpu + weight_.cpu) + used(1, host.weight.memory + weight_.memory)) / 2;
    const auto weighted = [](int64_t weight, double part) {
      return static_cast<double>(weight) * std::floor(kBestScore * part);
    };
    return weighted(config_.least_requested_weight, 1 - most) +
           weighted(config_.most_requested_weight, most) +
           weighted(config_.balanced_weight, 1 - Deviation(host));
  }

 private:
  static double PartOf(const Host& host, Id resource, double amount) {
    return std::min(1.0, amount / std::max(1.0, static_cast<double>(host.Allocatable(resource))));
  }

  [[nodiscard]] double Deviation(const Host& host) const {
    double sum = 0;
    double squares = 0;
    for (const Id resource : balanced_) {
      const double part =
          PartOf(host, resource, static_cast<double>(host.Requested(resource)) + pod_[resource]);
      sum += part;
      squares += part * part;
    }
    const auto count = static_cast<double>(balanced_.size());
    return std::sqrt(std::max(0.0, squares / count - sum * sum / (count * count)));
  }

  const Config& config_;
  const Amounts& pod_;
  Weight weight_;
  std::vector<Id> balanced_;  // CPU and memory first.
};

}  // namespace

double Fullness(const Amounts& weights, const Amounts& more, std::span<const HostId> some,
                const Hosts& hosts) {
  double sum = 0;
  double all_weights = 0;
  for (Id id = 0; id < more.Size(); ++id) {
    if (more[id] <= 0 || weights[id] <= 0) continue;
    double used = more[id];
    double all = 0;
    for (const HostId host : some) {
      used += static_cast<double>(hosts[host].Requested(id));
      all += static_cast<double>(hosts[host].Allocatable(id));
    }
    if (used > all) return 0;
    sum += weights[id] * used / all;
    all_weights += weights[id];
  }
  return all_weights > 0 ? sum / all_weights : 0;
}

std::vector<HostId> RankHosts(const Config& config, const Filter& filter, std::span<const HostId> some,
                              Hosts& hosts) {
  if (some.size() < 2) return {some.begin(), some.end()};
  const Amounts pod(filter.shape.requests, hosts.ResourceNames());
  std::vector<std::pair<double, HostId>> scored;
  scored.reserve(some.size());
  for (const HostId host : some) scored.emplace_back(0, host);
  if (config.Asks(PluginName::kNodeOrder, Hook::kNodeOrder)) {
    const NodeOrder order(config, filter.shape, pod, hosts.ResourceNames());
    const std::vector<int64_t> wishes = PreferenceScores(filter, some, hosts);
    for (size_t i = 0; i < some.size(); ++i)
      scored[i].first = order.Score(hosts[some[i]]) + static_cast<double>(wishes[i]);
  }
  if (config.Asks(PluginName::kBinpack, Hook::kNodeOrder)) {
    const Amounts weights(config.binpack_weights, hosts.ResourceNames());
    for (auto& [score, host] : scored) {
      score +=
          kBestScore * static_cast<double>(config.binpack_weight) * Fullness(weights, pod, {&host, 1}, hosts);
    }
  }
  std::ranges::stable_sort(scored, std::greater(), &std::pair<double, HostId>::first);
  std::vector<HostId> ranked;
  ranked.reserve(some.size());
  for (const auto& [score, host] : scored) ranked.push_back(host);
  return ranked;
}

}  // namespace gpuplan::volcano
