#include "analysis/simulate/fates.h"

#include "analysis/simulate/volcano_shares.h"
#include "fleet/layout.h"

namespace gpuplan {
namespace {

std::string QueueOf(const TwinJob& job, const Twin& twin) {
  if (job.group) return job.group->spec.queue;
  if (!job.workload) return "";
  if (const kueue::Queue* queue = twin.Kueue()[job.entry].queue) return queue->spec.meta.name;
  const kueue::LocalQueue* local = FindObject(twin.Setup().local_queues, job.ns, job.workload->queue);
  return local != nullptr ? local->cluster_queue : "";
}

// With the kind of node that gets the most GPUs out of its limits.
std::optional<int64_t> GpusToCome(const Growth::Pool& pool) {
  if (!pool.spec.grows) return 0;
  if (pool.kinds.known.empty()) {
    const int64_t limit = GpusIn(pool.spec.limits).gpus;
    if (limit > 0) return std::max<int64_t>(0, limit - GpusIn(pool.used).gpus);
    return pool.kinds.others_have_gpus ? std::nullopt : std::optional(0);
  }
  int64_t most = 0;
  for (const NodeKind& kind : pool.kinds.known) {
    const int64_t gpus = GpusIn(kind.node.capacity).gpus;
    const std::optional<int64_t> nodes = NodesLeft(pool, kind.node.capacity);
    if (gpus > 0 && !nodes) return std::nullopt;
    most = std::max(most, Times(gpus, nodes.value_or(0)));
  }
  return most;
}

}  // namespace

JobName NameOfJob(const TwinJob& job) { return {job.ns, job.kind + "/" + job.name}; }

JobFate FateOf(const TwinJob& job, Twin& twin) {
  JobFate fate = SizeOf(job, twin);
  fate.reasons = twin.WhyWaiting(job);
  return fate;
}

JobFate SizeOf(const TwinJob& job, const Twin& twin) {
  JobFate fate{.name = NameOfJob(job),
               .queue = QueueOf(job, twin),
               .is_submitted = job.is_submitted,
               .state = twin.StateOf(job),
               .pods = std::ssize(job.pods) + job.Lacking(),
               .running_pods = std::ssize(job.pods)};
  const Hosts& hosts = twin.Nodes().hosts;
  std::set<size_t> claims;
  for (const PodId pod : job.pods) {
    ++fate.nodes[hosts[hosts.PodAt(pod).host].node.meta.name];
    fate.size.Add(hosts.GpusHeld(pod, claims));
  }
  for (const TwinJob::Lack& lack : job.lacks) {
    fate.size.Add(GpusOf(*lack.waiting.shape), lack.waiting.count + lack.uncreated);
  }
  if (fate.state == TwinJob::State::kQueued) {
    for (const PodSet& pods : job.workload->pod_sets) {
      fate.pods += pods.count;
      fate.size.Add(GpusOf(*ShapeOfPod(job.ns, {}, pods.spec, twin.Setup())), pods.count);
    }
  } else if (job.workload && twin.Kueue()[job.entry].HoldsQuota()) {
    fate.admission = twin.Kueue().AdmissionOf(job.entry);
    fate.borrows = job.borrow_level > 0;
  } else if (job.group && job.is_podless) {
    fate.pods = job.group->MinMember();
    fate.size = GpusIn(job.group->spec.min_resources.value_or(Resources()));
  } else {
    fate.borrows = BorrowsInVolcano(job, twin);
  }
  return fate;
}

std::string FlavorGiven(const TwinJob& job, const std::string& resource, const Twin& twin) {
  for (const kueue::PodSetAssignment& set :
       SizeOf(job, twin).admission.value_or(kueue::Admission()).pod_sets) {
    const auto use = std::ranges::find(set.uses, resource, &kueue::FlavorUse::resource);
    if (use != set.uses.end()) return use->flavor;
  }
  return "";
}

Evicted DescribeEviction(const Eviction& eviction, const Twin& twin) {
  const TwinJob& job = twin.Jobs()[eviction.job];
  return {NameOfJob(job), QueueOf(job, twin),
          eviction.by ? std::optional(NameOfJob(twin.Jobs()[*eviction.by])) : std::nullopt, eviction,
          twin.StateOf(job)};
}

std::vector<PoolRoom> PoolRoomsOf(const Twin& twin) {
  std::vector<PoolRoom> rooms;
  for (const Growth::Pool& pool : twin.Nodes().growth.Pools()) {
    PoolRoom room{pool.spec.meta.name, pool.spec.is_configured, Amount(pool.used, "nodes"),
                  GpusIn(pool.used).gpus};
    if (const std::optional<int64_t> more = GpusToCome(pool)) room.gpus_at_limit = room.gpus + *more;
    room.limits = pool.spec.limits;
    rooms.push_back(std::move(room));
  }
  return rooms;
}

void AddFateAtLimit(const TwinJob& job, const Twin& twin, JobFate& fate) {
  const TwinJob::State state = twin.StateOf(job);
  if (state == TwinJob::State::kQueued || state == TwinJob::State::kRunning) {
    fate.starts_at_limit = state == TwinJob::State::kRunning;
  } else if (!twin.Setup().node_pools.empty()) {
    fate.limit_reasons = job.reasons;
    if (!job.reasons.empty() && job.reasons.front().blocker != Blocker::kUnknown) {
      fate.starts_at_limit = false;
    }
  }
  for (const Growth::Launch& launch : job.launches) {
    ++fate.new_nodes[twin.Nodes().growth.Pools()[launch.pool].spec.meta.name];
  }
}

}  // namespace gpuplan
