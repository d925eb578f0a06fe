#pragma once

#include <array>
#include <span>

#include "sched/replay/fragments.h"

// How each placement policy scores a node. docs/replay.md has the formulas.
namespace gpuplan::replay {

enum class Policy { kKubernetes, kRandom, kSpread, kDotProduct, kClustering, kPacking, kBestFit, kFgd };
constexpr auto NamesOf(Policy) {
  return std::array{"kubernetes", "random",  "spread",   "dot-product",
                    "clustering", "packing", "best-fit", "fgd"};
}

// Only plain Kubernetes binds the pods of a job one by one.
constexpr bool PlacesGangs(Policy policy) { return policy != Policy::kKubernetes; }

struct Rating {
  int64_t score = 0;  // From 0 to 200. Whole numbers make ties, and those are part of each policy.
  int gpu = kFreshGpu;
};

class Rater {
 public:
  Rater(Policy policy, std::span<const TraceNode> nodes, const Fragments& fragments);

  // The pod must fit. `fragments` are the machine's as it is.
  [[nodiscard]] Rating Rate(const Machine& machine, double fragments, const Ask& ask) const;

 private:
  [[nodiscard]] int64_t DotProduct(const Machine& machine, const Ask& ask) const;
  [[nodiscard]] int64_t Clustering(const Machine& machine, const Ask& ask) const;
  [[nodiscard]] int64_t BestFit(const Machine& machine, const Ask& ask) const;
  [[nodiscard]] Rating Fgd(const Machine& machine, double fragments, const Ask& ask) const;

  Policy policy_;
  const Fragments& fragments_;
  // Of the largest nodes.
  double most_cpu_ = 1;
  double most_gpus_ = kWholeGpu;
};

}  // namespace gpuplan::replay
