// Times the MIG solver on 40,000 GPUs, and measures how near it comes to its own bound.

#include <algorithm>
#include <chrono>
#include <random>

#include <fmt/core.h>

#include "model/enum_names.h"
#include "sched/mig/seating.h"
#include "sched/mig/solve.h"

namespace gpuplan::mig {
namespace {

constexpr size_t kNodes = 5000;
constexpr int64_t kGpusPerNode = 8;
constexpr size_t kZones = 10;

// Nine in ten GPUs are held, by workloads of up to 40 pods. A third of those cannot shrink, half select a
// zone, and one node in ten may not be drained.
Problem Fleet(Sharing sharing, int64_t cores_per_node) {
  std::mt19937_64 chance(1);
  Problem problem{Geometry("H100", sharing)};
  problem.reaches.resize(kZones + 1, std::vector<bool>(kNodes));
  std::array<std::vector<SiteId>, kZones> homes;
  for (SiteId site = 0; site < kNodes; ++site) {
    problem.sites.push_back({.gpus = kGpusPerNode, .room = {cores_per_node}, .may_drain = chance() % 10 > 0});
    problem.sites.back().offered[kWhole] = kGpusPerNode;
    problem.reaches[site % kZones][site] = problem.reaches[kZones][site] = true;
    homes[site % kZones].insert(homes[site % kZones].end(), kGpusPerNode, site);
  }
  for (size_t zone = 0; zone < kZones; ++zone) {
    std::ranges::shuffle(homes[zone], chance);
    homes[zone].resize(homes[zone].size() * 9 / 10);
    while (!homes[zone].empty()) {
      Group& group =
          problem.groups.emplace_back(Group{.smallest = chance() % 3 == 0 ? kWhole : chance() % kWhole});
      const size_t reach = chance() % 2 == 0 ? zone : kZones;
      const Amounts cores = {static_cast<int64_t>(1 + chance() % 8)};
      for (size_t pods = 1 + chance() % 40; pods > 0 && !homes[zone].empty(); --pods) {
        group.tenants.push_back(problem.tenants.size());
        problem.tenants.push_back({{homes[zone].back(), kWhole}, 1, cores, reach});
        homes[zone].pop_back();
      }
    }
  }
  return problem;
}

void Measure(Sharing sharing, int64_t cores_per_node) {
  const Problem problem = Fleet(sharing, cores_per_node);
  const auto start = std::chrono::steady_clock::now();
  const Solution solution = Solve(problem);
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  const Cost cost = Seating(problem, solution.seats).Total();
  const int64_t freed = std::ssize(problem.tenants) - cost.gpus;
  fmt::print("{:13}{:4} cores a node: {:5.2f} s, frees {} of at most {}, drains {}\n", NameOf(sharing),
             cores_per_node, time.count(), freed, freed + solution.gap, cost.drains);
}

}  // namespace
}  // namespace gpuplan::mig

int main() {
  using enum gpuplan::mig::Sharing;
  for (const auto sharing : {kMixed, kSingle, kTimeSlicing}) {
    for (const int cores : {224, 64}) gpuplan::mig::Measure(sharing, cores);
  }
}
