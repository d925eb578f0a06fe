#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/queues/standing.h"

// The other jobs that bear on one that waits.
namespace gpuplan {

struct Rival {
  size_t job = 0;
  JobName name;
  std::string queue;
  GpuCount size;
  PodUse use;
  bool borrows = false;  // Its queue is over its nominal quota.
  std::optional<Duration> waited;
};

struct PlaceInLine {
  std::optional<int64_t> position;  // From 1. Empty if it is in no line, or the others cannot be seen.
  std::optional<int64_t> length;
  std::vector<Rival> ahead;
};

PlaceInLine FindPlaceInLine(const Party& party, const Standing& standing, const Scene& scene);

// One of each kind of pod that it lacks.
std::vector<SharedShape> PodsLacking(const Party& party, const Scene& scene);

// Whether the pod may go there, and would fit if the node were empty and up.
bool Suits(const Node& node, const PodShape& pod);

struct Holders {
  std::vector<size_t> of_quota;  // Which it draws on.
  std::vector<size_t> of_nodes;  // Which suit it.

  [[nodiscard]] std::vector<size_t> Behind(Blocker blocker) const;
};
Holders FindHolders(const Party& party, const Standing& standing, const Scene& scene);

// The idle ones first, then those that borrow, then the largest.
std::vector<Rival> DescribeHolders(const std::vector<size_t>& jobs, const Scene& scene);

}  // namespace gpuplan
