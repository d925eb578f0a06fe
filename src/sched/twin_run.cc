// Running the twin: Kueue's decisions become pods, and pods get nodes.

#include "sched/kueue/admitted_pods.h"
#include "sched/kueue/from_job.h"
#include "sched/twin.h"

namespace gpuplan {
namespace {

// Only a higher priority evicts, so the rounds end by themselves, unless a job's own pods differ in priority.
constexpr int kMostRounds = 100;

void AddLoss(GpuCount count, int64_t pods, std::optional<Duration> ran, Eviction& eviction) {
  const auto add_hours = [&](std::optional<double>& hours, int64_t units) {
    if (units == 0) return;
    hours =
        hours && ran
            ? std::optional(*hours + static_cast<double>(units) * static_cast<double>(pods) * ToHours(*ran))
            : std::nullopt;
  };
  eviction.pods += pods;
  eviction.held.Add(count, pods);
  add_hours(eviction.gpu_hours, count.gpus);
  add_hours(eviction.slice_hours, count.slices);
}

std::optional<Duration> TimeSince(std::optional<Time> start, std::optional<Time> now) {
  return start && now ? std::optional(Interval{*start, *now}.Length()) : std::nullopt;
}

// Volcano's gangs can spare the pods beyond their minimum.
bool BreaksGang(const TwinJob& job, size_t lost) {
  if (!job.group) return job.is_gang;
  const int64_t spare = std::ssize(job.pods) + std::ssize(job.group->succeeded) - job.group->MinMember();
  return spare >= 0 && spare < static_cast<int64_t>(lost);
}

int64_t TopPriority(const TwinJob& job) {
  return std::ranges::max(job.lacks, {},
                          [](const TwinJob::Lack& lack) { return lack.waiting.shape->priority; })
      .waiting.shape->priority;
}

}  // namespace

void Twin::StartPods(TwinJob& job) {
  for (Batch& batch : kueue::PodsOf(*job.workload, admitter_.AdmissionOf(job.entry), setup_)) {
    const int64_t count = std::exchange(batch.count, 0);
    job.lacks.push_back({std::move(batch), count});
  }
}

// They are deleted, and the job lacks them again.
Eviction Twin::StopPods(size_t id, std::vector<PodId> pods) {
  TwinJob& job = jobs_[id];
  Eviction eviction{id};
  std::ranges::sort(pods);
  std::set<size_t> claims;
  for (const PodId pod : pods) {
    const Resident& resident = placer_.hosts.PodAt(pod);
    placer_.hosts.SetBound(pod, false);
    ledger_.Create(resident.shape, -1);
    if (resident.is_real) {
      AddLoss(placer_.hosts.GpusHeld(pod, claims), 1, TimeSince(resident.started, now_), eviction);
    }
    if (job.lacks.empty() || job.lacks.back().waiting.shape != resident.shape) {
      job.lacks.push_back({{resident.shape}});
    }
    ++job.lacks.back().uncreated;
  }
  std::erase_if(job.pods, [&](PodId pod) { return std::ranges::binary_search(pods, pod); });
  return eviction;
}

void Twin::DropLacks(TwinJob& job) {
  for (const TwinJob::Lack& lack : job.lacks) ledger_.Create(lack.waiting.shape, -lack.waiting.count);
  job.lacks.clear();
  job.is_held = job.is_podless = false;
  job.reasons.clear();
}

// A gang that loses one pod loses the work of all.
void Twin::Interrupt(const std::vector<PodId>& victims, EvictionCause cause, std::optional<size_t> by) {
  std::map<size_t, std::vector<PodId>> by_job;
  for (const PodId pod : victims) by_job[placer_.hosts.PodAt(pod).job].push_back(pod);
  for (const auto& [id, pods] : by_job) {
    TwinJob& job = jobs_[id];
    const bool breaks = BreaksGang(job, pods.size());
    Eviction& eviction = evictions_.emplace_back(StopPods(id, breaks ? job.pods : pods));
    eviction.cause = cause;
    eviction.by = by;
    job.since = now_;
    job.runs_unseen = false;
    if (job.is_bare) {
      DropLacks(job);
      if (job.workload) admitter_.Finish(job.entry);
    } else if (job.workload) {
      DropLacks(job);
      if (cause == EvictionCause::kNodeDrained && IsPlacedByTopology(job)) admitter_.Requeue(job.entry);
      if (admitter_[job.entry].HoldsQuota()) StartPods(job);
    }
    if (!job.group) continue;
    volcano_.Stir(id);
    if (breaks) volcano_.gangs.at(id).is_enqueued = false;
    volcano_.Put(id, job, placer_.hosts);
    if (job.pods.empty() && job.lacks.empty()) volcano_.Erase(id);
  }
}

void Twin::Follow(const kueue::Decision& decision) {
  const size_t id = job_of_entry_[decision.workload];
  TwinJob& job = jobs_[id];
  if (!decision.eviction) {
    job.borrow_level = decision.borrow_level;
    job.since = now_;
    return;
  }
  Eviction eviction = StopPods(id, job.pods);
  if (std::exchange(job.runs_unseen, false) && !KnowsNodes()) {
    for (const TwinJob::Lack& lack : job.lacks) {
      AddLoss(GpusOf(*lack.waiting.shape), lack.waiting.count + lack.uncreated, TimeSince(job.since, now_),
              eviction);
    }
  }
  DropLacks(job);
  eviction.cause = *decision.eviction;
  if (decision.by) eviction.by = job_of_entry_[*decision.by];
  evictions_.push_back(eviction);
}

void Twin::CreatePods(TwinJob& job) {
  job.reasons.clear();
  std::vector<int64_t> created;
  for (TwinJob::Lack& lack : job.lacks) {
    const PodShape& shape = *lack.waiting.shape;
    auto [count, refusal] = ledger_.Allow(shape, lack.uncreated);
    if (shape.flaw) std::tie(count, refusal) = std::pair(0, *shape.flaw);
    if (refusal && (count < lack.uncreated || shape.flaw) && job.reasons.empty()) job.reasons = {*refusal};
    ledger_.Create(lack.waiting.shape, created.emplace_back(count));
  }
  for (size_t i = 0; i < created.size(); ++i) {
    TwinJob::Lack& lack = job.lacks[i];
    if (job.is_gang && !job.group && !job.reasons.empty()) {
      ledger_.Create(lack.waiting.shape, -std::exchange(created[i], 0));
    }
    lack.uncreated -= created[i];
    lack.waiting.count += created[i];
  }
}

// Returns whether it evicted any.
bool Twin::PlacePods(size_t id, bool may_grow) {
  TwinJob& job = jobs_[id];
  if (job.group) return false;
  CreatePods(job);
  if (!KnowsNodes() || (job.is_gang && !job.reasons.empty())) return false;
  std::vector<Batch> batches;
  for (const TwinJob::Lack& lack : job.lacks) {
    batches.push_back(lack.waiting);
    if (lack.waiting.shape->flaw) batches.back().count = 0;
  }
  Placement placement =
      placer_.Place({batches, id, job.workload ? job.since : now_, job.is_gang, may_grow, job.runs_unseen});
  for (size_t i = 0; i < batches.size(); ++i) job.lacks[i].waiting.count -= placement.counts[i];
  std::erase_if(job.lacks,
                [](const TwinJob::Lack& lack) { return lack.waiting.count + lack.uncreated == 0; });
  job.runs_unseen &= !placement.pods.empty();  // If they find no room now, they had none.
  Append(job.pods, std::move(placement.pods));
  Append(job.reasons, std::move(placement.reasons));
  Append(job.launches, std::move(placement.launches));
  job.numa_trap |= placement.numa_trap;
  Interrupt(placement.victims, EvictionCause::kPodPriority, id);
  return !placement.victims.empty();
}

std::vector<size_t> Twin::PlacementOrder() const {
  std::vector<size_t> order;
  for (const size_t id : unended_) {
    if (jobs_[id].Lacking() > 0 && !jobs_[id].is_held) order.push_back(id);
  }
  std::ranges::stable_sort(order, {}, [&](size_t id) {
    const TwinJob& job = jobs_[id];
    return std::tuple(-TopPriority(job), job.is_submitted, job.pending_since.value_or(Time::max()));
  });
  return order;
}

// Returns whether any pod was evicted, which may have made room for a job that had its turn.
bool Twin::PlaceAll(bool may_grow) {
  bool has_evicted = false;
  for (const size_t id : PlacementOrder()) has_evicted |= PlacePods(id, may_grow);
  return has_evicted;
}

Twin::Outcome Twin::Settle() {
  Outcome outcome;
  bool goes_on = true;
  for (int round = 0; goes_on && round < kMostRounds; ++round) {
    const kueue::Settled settled = admitter_.Settle();
    std::set<size_t> decided;
    for (const kueue::Decision& decision : settled.decisions) {
      Follow(decision);
      decided.insert(decision.workload);
    }
    for (const size_t entry : settled.circling) outcome.circling.push_back(job_of_entry_[entry]);
    for (const size_t id : unended_) {
      TwinJob& job = jobs_[id];
      if (!job.workload || (admitter_[job.entry].HoldsQuota() && !decided.contains(job.entry))) continue;
      // This also clears out those that the cluster was already evicting.
      StopPods(id, job.pods);
      DropLacks(job);
      if (admitter_[job.entry].HoldsQuota()) StartPods(job);
    }
    goes_on = PlaceAll(false);
    // What Volcano evicts may leave room for the others.
    goes_on |= RunVolcano(outcome.circling);
  }
  outcome.evictions = std::exchange(evictions_, {});
  return outcome;
}

void Twin::Grow() {
  if (!std::exchange(has_grown_, true)) {
    for (const Node& node : placer_.growth.Arriving()) placer_.hosts.Put(node);
  }
  for (int round = 0; PlaceAll(true) && round < kMostRounds;) ++round;
  if (!volcano_.gangs.empty()) GrowForVolcano();
  evictions_.clear();
}

std::vector<Eviction> Twin::AddReplica(const Job& replica, bool may_be_queued) {
  // A replica's pods do not tell which of Volcano's queues is theirs, so they go to kube-scheduler.
  const auto workloads =
      may_be_queued ? kueue::WorkloadsFor(replica, setup_) : std::vector<kueue::Workload>();
  if (!workloads || !workloads->empty()) {
    Submit(replica);
  } else {
    AddPods(replica, std::nullopt).is_submitted = may_be_queued;
  }
  const size_t id = jobs_.size() - 1;
  TwinJob& job = jobs_[id];
  if (job.is_held) return {};
  job.is_gang = true;
  std::vector<Eviction> evicted;
  if (job.workload) {
    evicted = Settle().evictions;
  } else {
    PlacePods(id, false);
  }
  if (job.Lacking() > 0 && !setup_.node_pools.empty()) {
    Reasons reasons = job.reasons;
    PlacePods(id, true);
    if (job.Lacking() > 0 && !reasons.empty() && reasons.front().blocker != Blocker::kQuota) {
      Append(reasons, std::exchange(job.reasons, {}));
      job.reasons = std::move(reasons);
    }
  }
  // What it evicted looks for room elsewhere, and may evict in turn.
  size_t next = 0;
  while (next < evictions_.size()) {
    const size_t victim = evictions_[next++].job;
    if (jobs_[victim].Lacking() > 0) PlacePods(victim, true);
  }
  Append(evicted, std::exchange(evictions_, {}));
  return evicted;
}

}  // namespace gpuplan
