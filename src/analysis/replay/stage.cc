#include "analysis/replay/stage.h"

#include "base/dice.h"
#include "base/limits.h"
#include "base/numbers.h"
#include "base/text.h"

namespace gpuplan::replay {
namespace {

// Whole nodes, and one pod for the rest. CPU and memory go with the GPUs.
std::vector<Pods> CutToFit(Ask sum, const std::vector<TraceNode>& nodes, Trace& trace) {
  int64_t largest = 0;
  for (const TraceNode& node : nodes) {
    if (node.gpus > largest && sum.Takes(node.model)) largest = node.gpus;
  }
  if (largest == 0 || sum.gpus <= largest) return {{trace.asks.IdOf(sum)}};
  const auto part = [&](int64_t gpus) {
    return trace.asks.IdOf(
        {sum.cpu * gpus / sum.gpus, kWholeGpu, gpus, sum.models, sum.memory_mib * gpus / sum.gpus});
  };
  std::vector<Pods> pods = {{part(largest), sum.gpus / largest}};
  if (sum.gpus % largest > 0) pods.push_back({part(sum.gpus % largest)});
  return pods;
}

// Returns whether a job had asked for some.
bool DropIfUnstated(int64_t TraceNode::* has, int64_t Ask::* asks, Stage& stage) {
  const auto states_it = [&](const TraceNode& node) { return node.*has > 0; };
  if (!stage.nodes.empty() && std::ranges::all_of(stage.nodes, states_it)) return false;
  for (TraceNode& node : stage.nodes) node.*has = 0;
  bool was_asked = false;
  Distinct<Ask> kept;
  std::vector<size_t> ids;
  ids.reserve(stage.trace.asks.All().size());
  for (Ask ask : stage.trace.asks.All()) {
    was_asked |= std::exchange(ask.*asks, 0) > 0;
    ids.push_back(kept.IdOf(ask));
  }
  stage.trace.asks = std::move(kept);
  for (TraceJob& job : stage.trace.jobs) {
    for (Pods& pods : job.pods) pods.ask = ids[pods.ask];
  }
  return was_asked;
}

double WorkOf(const Trace& trace, const TraceJob& job) {
  return static_cast<double>(trace.GpusOf(job)) * ToSeconds(job.duration);
}

// Taken at even steps down the list by size, so that the copies are as large as the jobs.
std::vector<size_t> JobsToCopy(std::vector<size_t> jobs, double growth, const Trace& trace) {
  std::ranges::stable_sort(jobs, std::greater(), [&](size_t job) { return WorkOf(trace, trace.jobs[job]); });
  std::vector<size_t> copies;
  double owed = 0.5;
  for (const size_t job : jobs) {
    for (owed += growth; owed >= 1; --owed) copies.push_back(job);
  }
  return copies;
}

}  // namespace

int64_t GpusIn(const std::vector<TraceNode>& nodes) {
  int64_t gpus = 0;
  for (const TraceNode& node : nodes) gpus += node.gpus;
  return gpus;
}

Stage Staged(Trace trace, std::vector<TraceNode> nodes, Notes& notes) {
  Stage stage{std::move(trace), std::move(nodes)};
  const bool drops_cpu = DropIfUnstated(&TraceNode::cpu, &Ask::cpu, stage);
  const bool drops_memory = DropIfUnstated(&TraceNode::memory_mib, &Ask::memory_mib, stage);
  if ((drops_cpu || drops_memory) && !stage.nodes.empty()) notes.Warn("replay.node-size-unknown");
  std::map<size_t, std::vector<Pods>> cuts;
  for (TraceJob& job : stage.trace.jobs) {
    if (!std::exchange(job.is_one_sum, false)) continue;
    const auto [cut, is_new] = cuts.try_emplace(job.pods.front().ask);
    if (is_new) cut->second = CutToFit(stage.trace.asks[cut->first], stage.nodes, stage.trace);
    job.pods = cut->second;
  }
  std::ranges::stable_sort(stage.trace.jobs, {}, &TraceJob::submit);
  return stage;
}

void KeepWithin(const Interval& window, Trace& trace) {
  const auto start_of = [](const TraceJob& job) {
    return job.submit + job.recorded_wait.value_or(Duration());
  };
  std::erase_if(trace.jobs, [&](const TraceJob& job) {
    return job.submit > window.end ||
           (job.submit < window.start && start_of(job) + job.duration <= window.start);
  });
  std::ranges::stable_sort(trace.jobs, {}, &TraceJob::submit);
  for (TraceJob& job : trace.jobs) {
    if (job.submit >= window.start) break;
    job.duration -= Interval{start_of(job), window.start}.Length();
    if (job.recorded_wait) job.recorded_wait = Interval{window.start, start_of(job)}.Length();
    job.submit = window.start;
  }
}

std::vector<TraceNode> LessReserve(std::vector<TraceNode> nodes, int64_t gpus) {
  for (size_t at = nodes.size(); at-- > 0 && gpus > 0;) {
    TraceNode& node = nodes[at];
    const int64_t kept = std::max<int64_t>(0, node.gpus - gpus);
    gpus -= node.gpus - kept;
    if (kept > 0) {
      node.cpu = node.cpu * kept / node.gpus;
      node.memory_mib = node.memory_mib * kept / node.gpus;
      node.gpus = kept;
    } else if (node.gpus > 0) {
      nodes.erase(nodes.begin() + static_cast<ptrdiff_t>(at));
    }
  }
  return nodes;
}

Status Grow(const TenantGrowth& growth, Trace& trace) {
  NameMap<std::vector<size_t>> by_tenant;
  for (size_t job = 0; job < trace.jobs.size(); ++job) {
    by_tenant[trace.TenantOf(trace.jobs[job])].push_back(job);
  }
  for (const auto& [tenant, figure] : growth.by_tenant) {
    if (by_tenant.contains(tenant)) continue;
    return BadInput(fmt::format("--growth-for: no job is of \"{}\"", Excerpt(tenant)),
                    Suggest(tenant, Keys(by_tenant)));
  }
  const auto [first, last] = std::ranges::minmax(trace.jobs, {}, &TraceJob::submit);
  const Duration length = last.submit - first.submit;
  // A short trace has no days to keep.
  const Duration unit =
      length >= std::chrono::days(2) ? Duration(std::chrono::days(1)) : std::chrono::seconds(1);
  const int64_t units = length / unit + 1;
  Dice dice(1);
  for (const auto& [tenant, jobs] : by_tenant) {
    const double* own = FindOrNull(growth.by_tenant, tenant);
    const double figure = own != nullptr ? *own : growth.overall;
    if (static_cast<double>(trace.jobs.size()) + figure * static_cast<double>(jobs.size()) >
        limits::kTraceJobs) {
      return BadInput(fmt::format("grown, the trace has more than {} jobs", limits::kTraceJobs),
                      "Give a shorter --window, or less growth.");
    }
    for (const size_t job : JobsToCopy(jobs, figure, trace)) {
      TraceJob copy = trace.jobs[job];
      const Duration moved = unit * static_cast<int64_t>(dice.Below(static_cast<size_t>(units)));
      copy.submit = first.submit + (copy.submit - first.submit) % unit + moved;
      copy.recorded_wait.reset();
      trace.jobs.push_back(std::move(copy));
    }
  }
  return Ok();
}

}  // namespace gpuplan::replay
