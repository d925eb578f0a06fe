#include "analysis/queues/outlook.h"

#include "analysis/simulate/fates.h"

namespace gpuplan {
namespace {

// Where the queues cannot be read, only a missing LocalQueue is known to be missing.
bool IsBlindTo(const TwinJob& job, const Reasons& reasons, const Scene& scene) {
  if (!job.workload || job.workload->admission || scene.SeesKueue()) return false;
  const bool sees_local_queues = scene.live.Listed("LocalQueue") || !scene.live.local_queues.empty();
  return reasons.empty() || !(reasons.front().message.id == "why.deactivated" ||
                              (reasons.front().message.id == "why.no-local-queue" && sees_local_queues));
}

Outlook OutlookNow(const TwinJob& job, Twin& twin, const Scene& scene) {
  const TwinJob::State state = twin.StateOf(job);
  Reasons reasons = twin.WhyWaiting(job);
  if (state == TwinJob::State::kAdmitted || IsBlindTo(job, reasons, scene)) return {};
  return {.starts = state == TwinJob::State::kRunning, .reasons = std::move(reasons)};
}

void AddGrowth(const TwinJob& job, const Twin& twin, Outlook& outlook) {
  JobFate fate;
  AddFateAtLimit(job, twin, fate);
  outlook.starts_at_limit = fate.starts_at_limit;
  outlook.new_nodes = fate.new_nodes;
  for (const PodId pod : job.pods) {
    const Hosts& hosts = twin.Nodes().hosts;
    const Node& node = hosts[hosts.PodAt(pod).host].node;
    const std::string pool(node.meta.labels[kNodePoolLabel]);
    if (!hosts.PodAt(pod).is_real && !pool.empty() && !Has(outlook.pools, pool)) {
      outlook.pools.push_back(pool);
    }
  }
  if (fate.starts_at_limit != true) Append(outlook.reasons, fate.limit_reasons);
}

// False if either is, and otherwise unknown if either is.
std::optional<bool> Both(std::optional<bool> a, std::optional<bool> b) {
  if (a == false || b == false) return false;
  return a && b ? a : std::nullopt;
}

}  // namespace

Outlooks::Outlooks(const Scene& scene) {
  const std::unique_ptr<Twin> twin = scene.NewTwin(scene.setup);
  const Twin::Outcome outcome = twin->Settle();
  for (const TwinJob& job : twin->Jobs()) jobs_.push_back(OutlookNow(job, *twin, scene));
  for (const Eviction& each : outcome.evictions) {
    if (each.by && each.pods > 0) jobs_[*each.by].evicts.push_back(DescribeEviction(each, *twin));
  }
  if (scene.setup.node_pools.empty()) return;
  twin->Grow();
  for (size_t id = 0; id < jobs_.size(); ++id) {
    if (jobs_[id].starts == false) AddGrowth(twin->Jobs()[id], *twin, jobs_[id]);
  }
}

Outlook Outlooks::Of(const Party& party) const {
  if (party.in_twin.empty()) return {};
  Outlook sum{.starts = true, .starts_at_limit = true};
  for (const size_t id : party.in_twin) {
    const Outlook& part = jobs_[id];
    sum.starts = Both(sum.starts, part.starts);
    if (part.starts != true) sum.starts_at_limit = Both(sum.starts_at_limit, part.starts_at_limit);
    if (sum.reasons.empty()) sum.reasons = part.reasons;
    Append(sum.evicts, part.evicts);
    Append(sum.pools, part.pools);
    for (const auto& [pool, count] : part.new_nodes) sum.new_nodes[pool] += count;
  }
  if (sum.starts != false) sum.starts_at_limit.reset();
  return sum;
}

}  // namespace gpuplan
