// Filling the twin and changing it. twin_run.cc has what happens then.

#include "sched/twin.h"

#include "fleet/owners.h"
#include "sched/kueue/from_job.h"

namespace gpuplan {
namespace {

bool StaysOnItsNode(std::string_view kind) { return kind == "DaemonSet" || kind == "Node"; }

// An autoscaler does not bring back the nodes that are beyond a pool's limits, and replaces those that are
// out of order. How many it has just now must not matter.
void Shrink(NodePool& pool, std::vector<Node>& nodes) {
  pool.used.clear();
  Resources kept;
  for (Node& node : nodes) {
    if (!pool.grows || !IsMember(node.meta, pool) || node.cordoned || node.ready == false) continue;
    Resources with_it = kept;
    AddResources(with_it, node.capacity);
    ++with_it["nodes"];
    node.cordoned = std::ranges::any_of(
        pool.limits, [&](const auto& limit) { return Amount(with_it, limit.first) > limit.second; });
    if (!node.cordoned) kept = std::move(with_it);
  }
}

void Vacate(Objects& setup) {
  for (NodePool& pool : setup.node_pools) Shrink(pool, setup.nodes);
  for (ResourceQuota& quota : setup.quotas) quota.used.clear();
  for (NumaTopology& numa : setup.numa) {
    for (NumaZone& zone : numa.zones) zone.available = zone.allocatable;
  }
}

Objects SetupAt(Twin::Start start, Objects setup) {
  if (start == Twin::Start::kEmpty) Vacate(setup);
  return setup;
}

void AddPendingPod(const Pod& pod, const SharedShape& shape, TwinJob& job) {
  if (job.lacks.empty() || job.lacks.back().waiting.shape != shape) job.lacks.push_back({{shape}});
  ++job.lacks.back().waiting.count;
  job.pending_since =
      FirstOf(std::min(job.pending_since, pod.created), FirstOf(job.pending_since, pod.created));
}

}  // namespace

Objects SetupOf(const Objects& objects) {
  Objects setup{.listed = objects.listed};
  ForEachListMember([&](std::string_view name, auto list) {
    if (!Has(std::array{"pods", "workloads", "jobs", "kueueWorkloads", "shortJobs", "jobRuns", "events"},
             name)) {
      setup.*list = objects.*list;
    }
  });
  return setup;
}

Twin::Twin(Objects setup, const Objects& live, const std::vector<LiveJob>& jobs, Start start,
           std::optional<Time> now)
    : setup_(SetupAt(start, std::move(setup))), now_(now), start_(start), admitter_(setup_, {}) {
  for (const Node& node : setup_.nodes) placer_.hosts.Put(node);
  placer_.hosts.Equip(setup_);
  NameMap<PodId> claimants;
  std::set<std::array<std::string, 3>> queued;
  for (const LiveJob& job : jobs) {
    if (!live.jobs.empty() && (job.workload != nullptr || job.group != nullptr || !job.pods.empty())) {
      queued.insert({job.ns, job.kind, job.name});
    }
    const bool is_over = job.workload != nullptr && job.workload->finished;
    if (!is_over && (start == Start::kAsItIs || StaysOnItsNode(job.kind))) Adopt(job, claimants);
  }
  if (start == Start::kAsItIs) {
    placer_.hosts.AdoptClaims(setup_.device_claims, claimants);
    for (const Pod& pod : live.pods) {
      if (pod.finished) ledger_.AdoptFinished(pod.meta.ns, SpecOf(pod));
    }
    SubmitUnseen(live, std::move(queued));
  }
  ReadSetup();
}

// Manifests that Kueue has not seen yet. A Deployment that it has seen has a Workload for each pod.
void Twin::SubmitUnseen(const Objects& live, std::set<std::array<std::string, 3>> seen) {
  if (live.jobs.empty()) return;
  for (const Pod& pod : live.pods) {
    for (const OwnerRef& owner : OwnerChain(live, pod)) seen.insert({pod.meta.ns, owner.kind, owner.name});
  }
  for (const Job& job : live.jobs) {
    if (!job.finished && !job.meta.owner && !seen.contains({job.meta.ns, job.kind, job.meta.name})) {
      Submit(job);
    }
  }
  for (TwinJob& job : jobs_) job.is_submitted = false;
}

void Twin::AddWorkload(TwinJob job, const kueue::Workload& workload) {
  job.is_gang = true;
  job.workload = workload;

  job.since = workload.reserved;
  job.entry = admitter_.Add(kueue::WithDefaultRequests(workload, setup_));
  job_of_entry_.push_back(jobs_.size());
  Add(std::move(job));
}

TwinJob& Twin::Add(TwinJob job) {
  const size_t id = jobs_.size();
  TwinJob& added = jobs_.emplace_back(std::move(job));
  if (added.group) {
    added.is_gang = added.group->MinMember() > 1;
    volcano_.Put(id, added, placer_.hosts);
  } else {
    unended_.insert(unended_.end(), id);
  }
  return added;
}

void Twin::AddLacks(const std::vector<PodSet>& sets, TwinJob& job) const {
  for (const PodSet& pods : sets) {
    const SharedSpec spec = WithDefaults(pods.spec, job.ns, setup_, Defaulting::kApiServer);
    job.lacks.push_back({{ShapeOfPod(job.ns, pods.labels, spec, setup_)}, pods.count});
  }
}

void Twin::Adopt(const LiveJob& live, NameMap<PodId>& claimants) {
  TwinJob job{live.ns, live.kind, live.name};
  SharedShape shape;
  for (const Pod* pod : live.pods) {
    job.read.push_back(pod);
    // Kueue keeps a plain pod behind a gate until it is admitted.
    if (pod->finished || (pod->IsPending() && live.workload != nullptr && !live.workload->admission)) {
      continue;
    }
    if (!shape || shape->spec != pod->spec || shape->labels != pod->meta.labels) {
      shape = ShapeOfPod(live.ns, pod->meta.labels, SpecOf(*pod), setup_, true);
    }
    ledger_.Adopt(shape);
    job.is_gang |= IsGang(live.kind, *shape->spec);
    job.is_bare = !pod->meta.owner && live.kind == "Pod";
    if (pod->IsPending()) {
      AddPendingPod(*pod, shape, job);
    } else if (const HostId* host = placer_.hosts.Find(pod->node)) {
      job.pods.push_back(placer_.hosts.Adopt({shape, *host, jobs_.size(), pod->started, true, pod}));
      if (pod->has_claims) claimants[live.ns + "/" + pod->meta.name] = job.pods.back();
    }
  }
  if (live.workload == nullptr) {
    job.group = volcano::MembershipOf(live, setup_);
    if (job.group) AddLacks(volcano::PodsToCome(live), job);
    job.is_podless = job.group && job.pods.empty() && job.lacks.empty();
    if (!job.pods.empty() || !job.lacks.empty() || job.group) Add(std::move(job));
    return;
  }
  AddWorkload(std::move(job), *live.workload);
  TwinJob& added = jobs_.back();
  if (live.workload->admission && added.pods.empty() && added.lacks.empty()) {
    AdoptUnseenPods(added, shape != nullptr);
  }
}

// It is admitted, and none of its pods is pending or on a node that was read.
void Twin::AdoptUnseenPods(TwinJob& job, bool has_pods_elsewhere) {
  StartPods(job);
  job.is_held = job.workload->awaits_checks;
  if (job.is_held) job.reasons = {{Blocker::kAdmissionCheck, {"why.admission-check"}}};
  job.runs_unseen = !job.is_held && (has_pods_elsewhere || !setup_.Listed("Pod"));
  if (!has_pods_elsewhere) return;
  // The quotas count them already.
  for (TwinJob::Lack& lack : job.lacks) lack.waiting.count = std::exchange(lack.uncreated, 0);
}

bool Twin::IsPlacedByTopology(const TwinJob& job) const {
  return job.workload && std::ranges::any_of(admitter_[job.entry].holding.sets,
                                             [](const kueue::SetHolding& set) { return !set.seats.empty(); });
}

void Twin::ReadSetup() {
  kueue::ForeignUse foreign;
  NameMap<Resources> daemons;
  for (const TwinJob& job : jobs_) {
    const bool is_foreign = !setup_.topologies.empty() && !IsPlacedByTopology(job);
    if (!is_foreign && job.kind != "DaemonSet") continue;
    for (const PodId pod : job.pods) {
      const Resident& resident = placer_.hosts.PodAt(pod);
      const std::string& node = placer_.hosts[resident.host].node.meta.name;
      Resources taken = resident.shape->requests;
      taken["pods"] = 1;
      if (is_foreign) AddResources(foreign[node], taken);
      if (job.kind == "DaemonSet") AddResources(daemons[node], taken);
    }
  }
  admitter_.Reconfigure(setup_, foreign, {});
  ledger_.SetQuotas(setup_.quotas);
  placer_.growth = Growth(setup_, daemons, start_ == Start::kEmpty);
  ConfigureVolcano();
}

void Twin::Reconfigure(Objects setup) {
  setup_ = std::move(setup);
  for (const Node& node : setup_.nodes) placer_.hosts.Put(node);
  placer_.hosts.Equip(setup_);
  ReadSetup();
}

void Twin::Drain(const std::string& node) {
  const HostId* host = placer_.hosts.Find(node);
  if (host == nullptr) return;
  std::vector<PodId> leaving = placer_.hosts[*host].pods;
  std::erase_if(leaving, [&](PodId pod) { return StaysOnItsNode(jobs_[placer_.hosts.PodAt(pod).job].kind); });
  Interrupt(leaving, EvictionCause::kNodeDrained, std::nullopt);
}

void Twin::Submit(const kueue::Workload& workload) {
  AddWorkload(
      {.ns = workload.meta.ns, .kind = workload.kind, .name = workload.meta.name, .is_submitted = true},
      kueue::AsNew(workload));
}

void Twin::Submit(const Job& job) {
  const auto workloads = kueue::WorkloadsFor(job, setup_);
  if (workloads && !workloads->empty()) {
    for (const kueue::Workload& workload : *workloads) Submit(workload);
    return;
  }
  TwinJob& added = AddPods(job, workloads ? volcano::MembershipOf(job, setup_) : std::nullopt);
  added.is_submitted = true;
  added.is_held = !workloads;
  if (!workloads) added.reasons = {{Blocker::kConfiguration, workloads.error()}};
}

TwinJob& Twin::AddPods(const Job& job, std::optional<volcano::Membership> group) {
  TwinJob added{.ns = job.meta.ns, .kind = job.kind, .name = job.meta.name, .group = std::move(group)};
  AddLacks(job.pod_sets, added);
  for (const PodSet& pods : job.pod_sets) added.is_gang |= IsGang(job.kind, *pods.spec) || job.IsVcjob();
  added.is_bare = job.kind == "Pod";
  if (added.group) std::erase_if(added.lacks, [](const TwinJob::Lack& lack) { return lack.uncreated == 0; });
  return Add(std::move(added));
}

// They join the PodGroup that their controller's other pods are in.
TwinJob& Twin::SubmitPods(const Job& job) {
  for (const auto& [id, gang] : volcano_.gangs) {
    TwinJob& known = jobs_[id];
    if (!gang.member->is_live ||
        std::tie(known.ns, known.kind, known.name) != std::tie(job.meta.ns, job.kind, job.meta.name)) {
      continue;
    }
    const auto is_to_come = [](const TwinJob::Lack& lack) { return lack.uncreated > 0; };
    if (std::ranges::none_of(known.lacks, is_to_come)) AddLacks(job.pod_sets, known);
    known.is_podless = false;
    volcano_.Stir(id);
    return known;
  }
  return AddPods(job, volcano::MembershipOf(job, setup_));
}

void Twin::End(size_t id) {
  TwinJob& job = jobs_[id];
  StopPods(id, job.pods);
  DropLacks(job);
  if (job.workload) admitter_.Finish(job.entry);
  unended_.erase(id);
  volcano_.Erase(id);
}

void Twin::Restart(const std::vector<PodId>& pods) {
  for (const PodId pod : pods) {
    const size_t id = placer_.hosts.PodAt(pod).job;
    StopPods(id, {pod});
    volcano_.Put(id, jobs_[id], placer_.hosts);
  }
}

void Twin::Withdraw(size_t first) {
  std::vector<Growth::Launch> launches;
  for (; jobs_.size() > first; jobs_.pop_back()) {
    End(jobs_.size() - 1);
    Append(launches, jobs_.back().launches);
  }
  std::ranges::sort(launches, std::greater(), &Growth::Launch::host);
  for (const Growth::Launch& launch : launches) placer_.growth.Cancel(launch, placer_.hosts);
  if (!launches.empty()) ConfigureVolcano();
}

TwinJob::State Twin::StateOf(const TwinJob& job) const {
  using enum TwinJob::State;
  if (job.workload && admitter_[job.entry].state == kueue::Entry::State::kFinished) return kGone;
  if (job.workload && !admitter_[job.entry].HoldsQuota()) return kQueued;
  if (job.is_podless) return job.reasons.empty() ? kAdmitted : kPending;
  if (job.Lacking() == 0) {
    return job.pods.empty() && !job.workload && !job.is_submitted ? kGone : kRunning;
  }
  if (!KnowsNodes() && job.reasons.empty()) return kAdmitted;
  return job.pods.empty() ? kPending : kPartial;
}

Reasons Twin::WhyWaiting(const TwinJob& job) {
  if (StateOf(job) != TwinJob::State::kQueued) return job.reasons;
  Reasons reasons = admitter_.WhyWaiting(job.entry);
  // People know a job by its own name, and not by its Workload's.
  if (Message& last = reasons.back().message; last.id == "why.behind") {
    const TwinJob& head = jobs_[job_of_entry_[admitter_[job.entry].queue->line.Head()->id]];
    last.arguments.front() = {"name", fmt::format("{}/{}/{}", head.ns, head.kind, head.name)};
  }
  return reasons;
}

}  // namespace gpuplan
