#include "sched/replay/policy.h"

#include <cmath>

namespace gpuplan::replay {
namespace {

double Real(int64_t amount) { return static_cast<double>(amount); }
int64_t Truncated(double score) { return static_cast<int64_t>(score); }

// kube-scheduler's LeastAllocated and BalancedAllocation. Of CPU and memory, what the pod does not state is
// taken to go with its GPUs.
int64_t SpreadScore(const Machine& machine, const Ask& ask) {
  using Left = std::pair<int64_t, int64_t>;  // Of the whole.
  const Left gpus(machine.idle - ask.Milli(), std::max<int64_t>(1, machine.node->gpus * kWholeGpu));
  const auto [cpu, all_cpu] = ask.cpu > 0 ? Left(machine.cpu - ask.cpu, machine.node->cpu) : gpus;
  const auto [memory, all_memory] =
      ask.memory_mib > 0 ? Left(machine.memory_mib - ask.memory_mib, machine.node->memory_mib) : gpus;
  const double gap =
      std::abs(Real(all_cpu - cpu) / Real(all_cpu) - Real(all_memory - memory) / Real(all_memory));
  return (100 * cpu / all_cpu + 100 * memory / all_memory) / 2 + Truncated((1 - gap / 2) * 100);
}

int64_t PackingScore(const Machine& machine, const Ask& ask, int gpu) {
  if (ask.gpus == 0) return 0;
  if (gpu != kFreshGpu) return 100 - machine.parts[static_cast<size_t>(gpu)] / 100;
  const int64_t all = machine.node->gpus;
  if (machine.whole == all) return std::min<int64_t>(32, std::max(33 - all, all));
  return std::max<int64_t>(50 - ask.gpus, 33);
}

}  // namespace

Rater::Rater(Policy policy, std::span<const TraceNode> nodes, const Fragments& fragments)
    : policy_(policy), fragments_(fragments) {
  for (const TraceNode& node : nodes) {
    most_cpu_ = std::max(most_cpu_, Real(node.cpu));
    most_gpus_ = std::max(most_gpus_, Real(node.gpus * kWholeGpu));
  }
}

int64_t Rater::DotProduct(const Machine& machine, const Ask& ask) const {
  const double cpu = Real(machine.cpu) * Real(ask.cpu) / (most_cpu_ * most_cpu_);
  const double gpus = Real(machine.idle * ask.Milli()) / (most_gpus_ * most_gpus_);
  return Truncated(100 * (1 - (cpu + gpus) / 2));
}

int64_t Rater::Clustering(const Machine& machine, const Ask& ask) const {
  if (ask.gpus == 0) return 0;
  int64_t company = machine.kinds.empty() ? 25 : 0;
  for (const auto& [kind, pods] : machine.kinds) {
    if (kind == KindOf(ask)) company = machine.kinds.size() == 1 ? 75 : 50;
  }
  return company + Truncated(25 * (most_gpus_ - Real(machine.idle)) / most_gpus_);
}

int64_t Rater::BestFit(const Machine& machine, const Ask& ask) const {
  return Truncated(100 * (1 - 0.5 * Real(machine.cpu - ask.cpu) / most_cpu_ -
                          0.5 * Real(machine.idle - ask.Milli()) / most_gpus_));
}

Rating Rater::Fgd(const Machine& machine, double fragments, const Ask& ask) const {
  Rating best{-1};
  const auto consider = [&](int gpu) {
    const double gain = fragments - fragments_.After(machine, ask, gpu);
    const int64_t score = Truncated(100 / (1 + std::exp(-gain / kWholeGpu)));
    if (score > best.score) best = {score, gpu};
  };
  for (size_t i = 0; ask.IsShare() && i < machine.parts.size(); ++i) {
    if (HasRoomIn(machine.parts[i], ask)) consider(static_cast<int>(i));
  }
  if (machine.whole >= ask.gpus) consider(kFreshGpu);
  return best;
}

Rating Rater::Rate(const Machine& machine, double fragments, const Ask& ask) const {
  const int gpu = ask.IsShare() ? machine.TightestFor(ask) : kFreshGpu;
  switch (policy_) {
    case Policy::kKubernetes:
    case Policy::kSpread:
      return {SpreadScore(machine, ask), gpu};
    case Policy::kDotProduct:
      return {DotProduct(machine, ask), gpu};
    case Policy::kClustering:
      return {Clustering(machine, ask), gpu};
    case Policy::kPacking:
      return {PackingScore(machine, ask, gpu), gpu};
    case Policy::kBestFit:
      return {BestFit(machine, ask), gpu};
    case Policy::kFgd:
      return Fgd(machine, fragments, ask);
    case Policy::kRandom:
      break;
  }
  return {0, gpu};
}

}  // namespace gpuplan::replay
