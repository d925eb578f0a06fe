#include "analysis/replay/results.h"
#include "base/limits.h"
#include "base/parallel.h"

namespace gpuplan::replay {
namespace {

constexpr uint64_t kFirstFillSeed = 42;

// Counts are sums over the seeds, and ratios their means.
PolicyResult MeanOfFills(Policy policy, std::span<const Filled> fills) {
  const auto seeds = static_cast<double>(fills.size());
  PolicyResult result{.name = std::string(NameOf(policy)), .policy = policy};
  result.curve.resize(fills.front().curve.size());
  NameMap<Figures> tenants;
  for (const Filled& filled : fills) {
    result.allocations.push_back(filled.end.allocated);
    result.fragmentation = result.fragmentation.value_or(0) + filled.end.fragmented / seeds;
    for (size_t i = 0; i < result.curve.size(); ++i) {
      result.curve[i].allocated += filled.curve[i].allocated / seeds;
      result.curve[i].fragmented += filled.curve[i].fragmented / seeds;
    }
    for (const auto& [name, tenant] : filled.tenants) {
      for (Figures* figures : {&result.all, &tenants.try_emplace(name, Figures{name}).first->second}) {
        figures->jobs += tenant.jobs;
        figures->without_room += tenant.dropped;
        figures->allocation = figures->allocation.value_or(0) + tenant.allocated / seeds;
      }
    }
  }
  for (auto& [name, figures] : tenants) result.tenants.push_back(std::move(figures));
  return result;
}

}  // namespace

Result<std::vector<PolicyResult>> CompareFills(const Stage& stage, const std::vector<Policy>& policies,
                                               double share, size_t seeds) {
  double asked = 0;
  for (const TraceJob& job : stage.trace.jobs) {
    asked += static_cast<double>(stage.trace.GpusOf(job)) / kWholeGpu;
  }
  if (asked == 0) return Unavailable("no job asks for a GPU", "Check the trace's column of GPUs.");
  const auto capacity = static_cast<double>(GpusIn(stage.nodes));
  if (share * capacity / asked * static_cast<double>(stage.trace.jobs.size()) > limits::kTraceJobs) {
    return BadInput(fmt::format("--fill: that takes more than {} jobs", limits::kTraceJobs),
                    "Give fewer nodes.");
  }
  std::vector<Filled> fills(policies.size() * seeds);
  ForEachInParallel(fills.size(), [&](size_t i) {
    fills[i] = Fill(stage.trace, stage.nodes, policies[i / seeds], share, kFirstFillSeed + i % seeds);
  });
  std::vector<PolicyResult> results;
  results.reserve(policies.size());
  for (size_t i = 0; i < policies.size(); ++i) {
    results.push_back(MeanOfFills(policies[i], std::span(fills).subspan(i * seeds, seeds)));
    results.back().capacity = capacity;
  }
  return results;
}

}  // namespace gpuplan::replay
