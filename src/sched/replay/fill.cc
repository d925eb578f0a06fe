#include "sched/replay/fill.h"

#include <cmath>

#include "sched/replay/gate.h"

namespace gpuplan::replay {
namespace {

// The trace in a random order, cut down or topped up with random jobs of its own.
std::vector<const TraceJob*> Arrivals(const Trace& trace, int64_t target, Dice& dice) {
  std::vector<const TraceJob*> jobs;
  jobs.reserve(trace.jobs.size());
  int64_t asked = 0;
  for (const TraceJob& job : trace.jobs) {
    jobs.push_back(&job);
    asked += trace.GpusOf(job);
  }
  dice.Shuffle(jobs);
  if (asked > target) {
    // The order is random already, so those at its end are as good a choice as any.
    for (; asked > target; jobs.pop_back()) asked -= trace.GpusOf(*jobs.back());
    return jobs;
  }
  while (true) {
    const TraceJob& drawn = trace.jobs[dice.Below(trace.jobs.size())];
    // The paper tests only the drawn job's first GPU against the target.
    if (asked + std::min(trace.GpusOf(drawn), kWholeGpu) > target) return jobs;
    jobs.push_back(&drawn);
    asked += trace.GpusOf(drawn);
  }
}

}  // namespace

Filled Fill(const Trace& trace, std::span<const TraceNode> nodes, Policy policy, double share,
            uint64_t seed) {
  Floor floor(trace, nodes, policy, seed);
  const auto capacity = static_cast<double>(floor.Capacity());
  const auto level = [&] {
    return Filled::Level{1 - static_cast<double>(floor.Idle()) / capacity, floor.Fragmented() / capacity};
  };
  const auto points = static_cast<size_t>(std::floor(share * 100 + 1e-6)) + 1;
  Filled filled{.curve = {level()}};
  Dice dice(~seed);
  double arrived = 0;
  std::vector<Seat> seats;
  for (const TraceJob* job : Arrivals(trace, std::llround(share * capacity), dice)) {
    const double size = static_cast<double>(trace.GpusOf(*job)) / capacity;
    const bool fits = floor.Place(PartsOf(*job), seats);
    Filled::Tenant& tenant = filled.tenants[trace.TenantOf(*job)];
    ++tenant.jobs;
    tenant.dropped += fits ? 0 : 1;
    tenant.allocated += fits ? size : 0;
    arrived += size;
    filled.curve.resize(std::min(points, static_cast<size_t>(arrived * 100) + 1), level());
  }
  filled.end = level();
  filled.curve.resize(points, filled.end);
  return filled;
}

}  // namespace gpuplan::replay
