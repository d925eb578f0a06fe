#include "analysis/simulate/simulation.h"

#include "analysis/simulate/edit.h"
#include "analysis/simulate/ever_fits.h"
#include "analysis/simulate/fates.h"
#include "analysis/simulate/limits.h"
#include "analysis/simulate/scenario.h"
#include "base/text.h"
#include "fleet/owners.h"

namespace gpuplan {
namespace {

using JobState = TwinJob::State;

std::vector<Message> DescribeChange(const Change& change, const Edited& edited) {
  std::vector<Message> messages;
  const auto add = [&](const char* id, const std::vector<std::string>& names) {
    if (!names.empty()) messages.push_back({id, {{"names", JoinSome(names, 6)}}});
  };
  std::vector<std::string> jobs;
  jobs.reserve(change.manifests.submissions.size());
  for (const Submission& each : change.manifests.submissions) {
    jobs.push_back(ObjectName(JobIn(each).kind, JobIn(each).meta));
  }
  add("change.apply", change.manifests.applied);
  add("change.prune", edited.pruned);
  for (const QuotaFigure& each : edited.quotas) {
    messages.push_back(
        {"change.set-quota", {{"name", each.Address()}, {"amount", AmountText(each.resource, each.amount)}}});
  }
  for (const auto& [like, count] : change.additions) {
    messages.push_back({"change.add-nodes", {{"count", count}, {"name", like}}});
  }
  add("change.drain", edited.drained);
  add("change.submit", jobs);
  return messages;
}

// A ClusterQueue that is deleted stays, admitting nothing, until its workloads have ended.
Objects WithLingeringQueues(Objects setup, const Twin& twin) {
  Objects lingering;
  for (const auto& [name, queue] : twin.Kueue().Queues()) {
    if (queue.node == nullptr || queue.holders.empty() ||
        FindObject(setup.cluster_queues, "", name) != nullptr) {
      continue;
    }
    lingering.cluster_queues.push_back(queue.spec);
    lingering.cluster_queues.back().stop = kueue::Stop::kHold;
  }
  ApplyManifests(lingering, setup);
  return setup;
}

// What the change does to the jobs that are there now.
class Rehearsal {
 public:
  Rehearsal(const Objects& setup, const Objects& live, std::optional<Time> now, Simulation& result)
      : twin_(setup, live, Twin::Start::kAsItIs, now), result_(result) {}

  // Whatever the twin would do with no change at all is not the change's doing.
  void Prepare(LimitTable& limits) {
    std::vector<size_t> held_up;
    for (size_t id = 0; id < twin_.Jobs().size(); ++id) {
      const TwinJob& job = twin_.Jobs()[id];
      const auto has_pods = [](const TwinJob::Lack& lack) { return lack.waiting.count > 0; };
      const bool is_queued = twin_.StateOf(job) == JobState::kQueued && job.workload->created;
      const bool awaits_volcano = job.group && job.group->is_live && !job.lacks.empty();
      if (is_queued || awaits_volcano || std::ranges::any_of(job.lacks, has_pods)) held_up.push_back(id);
    }
    circling_ = twin_.Settle().circling;
    std::vector<std::string> names;
    for (const size_t id : held_up) {
      const TwinJob& job = twin_.Jobs()[id];
      if (twin_.StateOf(job) == JobState::kRunning ||
          (job.workload && twin_.StateOf(job) != JobState::kQueued && !job.workload->admission)) {
        names.push_back(NameOfJob(job).Text());
      }
    }
    if (!names.empty()) {
      result_.caveats.push_back(
          {Confidence::kMedium, {"caveat.starts-anyway", {{"names", JoinSome(names)}}}});
    }
    for (const TwinJob& job : twin_.Jobs()) before_.emplace_back(twin_.StateOf(job), job.pods.size());
    limits.ReadUse(twin_, &QueueLimit::before);
  }

  void Play(const Change& change, const Edited& edited, LimitTable& limits) {
    if (change.EditsSetup()) twin_.Reconfigure(WithLingeringQueues(edited.setup, twin_));
    for (const std::string& node : edited.drained) twin_.Drain(node);
    Take(twin_.Settle());
    for (const Submission& submission : change.manifests.submissions) {
      std::visit([&](const auto& job) { twin_.Submit(job); }, submission);
      Take(twin_.Settle());
    }
    limits.ReadUse(twin_, &QueueLimit::after);
  }

  void Report(Notes& notes) {
    // What the twin itself had only just started has lost nothing.
    std::erase_if(evictions_, [](const Eviction& each) { return each.pods == 0; });
    std::ranges::stable_sort(evictions_, std::greater(),
                             [](const Eviction& each) { return std::pair(each.gpu_hours, each.held); });
    for (const Eviction& eviction : evictions_) result_.evicted.push_back(DescribeEviction(eviction, twin_));
    std::vector<size_t> waiting;
    std::vector<SharedShape> moved;
    for (size_t id = 0; id < twin_.Jobs().size(); ++id) {
      const TwinJob& job = twin_.Jobs()[id];
      const bool has_started = HasStarted(id);
      if (IsWaiting(twin_.StateOf(job))) waiting.push_back(id);
      if (has_started) result_.started.push_back(FateOf(job, twin_));
      if (has_started || std::ranges::count(evictions_, id, &Eviction::job) > 0) {
        for (const PodId pod : job.pods) moved.push_back(twin_.Nodes().hosts.PodAt(pod).shape);
        if (job.numa_trap) AddPassing("numa-trap", NameOfJob(job).Text(), {});
      }
      for (const TwinJob::Lack& lack : job.lacks) moved.push_back(lack.waiting.shape);
    }
    std::ranges::stable_partition(
        waiting, [&](size_t id) { return id >= before_.size() || !IsWaiting(before_[id].first); });
    for (const size_t id : waiting) result_.waiting.push_back(FateOf(twin_.Jobs()[id], twin_));
    if (twin_.KnowsNodes()) {
      Append(result_.caveats, PlacementCaveats(twin_.Setup(), moved, twin_.Setup().HasVolcano()));
    }
    AddFindings();
    Grow(waiting, notes);
  }

 private:
  void Take(Twin::Outcome outcome) {
    Append(evictions_, std::move(outcome.evictions));
    if (!outcome.circling.empty()) circling_ = std::move(outcome.circling);
  }

  [[nodiscard]] bool HasStarted(size_t id) const {
    const TwinJob& job = twin_.Jobs()[id];
    const JobState state = twin_.StateOf(job);
    const auto [old_state, old_pods] =
        id < before_.size() ? before_[id] : std::pair(JobState::kQueued, size_t{0});
    return state == JobState::kAdmitted ? old_state != state : job.pods.size() > old_pods;
  }

  void AddPassing(std::string_view rule, const std::string& subject, Arguments arguments) {
    arguments.emplace_back("subject", subject);
    result_.passing.push_back({rule, Severity::kWatch, subject, std::move(arguments)});
  }

  void AddFindings() {
    if (!circling_.empty()) {
      std::vector<std::string> names;
      names.reserve(circling_.size());
      for (const size_t id : circling_) names.push_back(NameOfJob(twin_.Jobs()[id]).Text());
      result_.passing.push_back(CycleFinding(names, Severity::kWatch));
    }
    if (!result_.evicted.empty()) {
      std::vector<std::string> names;
      for (const Evicted& each : result_.evicted) {
        if (!Has(names, each.name.Text())) names.push_back(each.name.Text());
      }
      AddPassing("work-evicted", result_.cluster, {{"count", names.size()}, {"names", JoinSome(names)}});
    }
    if (std::ranges::count(evictions_, EvictionCause::kPodPriority, &Eviction::cause) > 0) {
      result_.caveats.push_back({Confidence::kMedium, {"caveat.disruption-budgets"}});
    }
    const auto was_seated = [&](const Eviction& each) {
      const auto& workload = twin_.Jobs()[each.job].workload;
      const auto has_domains = [](const kueue::PodSetAssignment& set) { return !set.domains.empty(); };
      return each.cause == EvictionCause::kNodeDrained && workload && workload->admission &&
             std::ranges::any_of(workload->admission->pod_sets, has_domains);
    };
    if (std::ranges::any_of(evictions_, was_seated)) {
      result_.caveats.push_back({Confidence::kMedium, {"caveat.node-replacement"}});
    }
    for (const JobFate& fate : result_.waiting) {
      const std::string name = fate.name.Text();
      if (!fate.is_submitted || std::ranges::count(result_.lasting, name, &Finding::subject) > 0) continue;
      result_.passing.push_back(
          FindingWithReason("job-waits", Severity::kWatch, name, fate.reasons, {{"job", name}}));
    }
  }

  void Grow(const std::vector<size_t>& waiting, Notes& notes) {
    result_.pools = PoolRoomsOf(twin_);
    if (!result_.pools.empty()) {
      twin_.Grow();
      notes.Assume("note.cloud-stock");
    }
    bool is_estimate = false;
    for (size_t i = 0; i < waiting.size(); ++i) {
      const TwinJob& job = twin_.Jobs()[waiting[i]];
      AddFateAtLimit(job, twin_, result_.waiting[i]);
      for (const Growth::Launch& launch : job.launches) {
        ++result_.pools[launch.pool].new_nodes;
        is_estimate |= launch.is_estimate;
      }
    }
    if (is_estimate) notes.Assume("note.instance-estimate");
  }

  Twin twin_;
  Simulation& result_;
  std::vector<std::pair<JobState, size_t>> before_;  // Each job's state, and its running pods.
  std::vector<Eviction> evictions_;
  std::vector<size_t> circling_;
};

}  // namespace

std::vector<Caveat> CaveatsOfInputs(const Objects& live, const Objects& after, const Change& change) {
  std::vector<const Job*> work;
  for (const kueue::Workload& workload : live.kueue_workloads) {
    if (!workload.finished) work.push_back(&workload);
  }
  for (const Submission& each : change.manifests.submissions) work.push_back(&JobIn(each));
  std::vector<Caveat> caveats = KueueCaveats(after, work);
  Append(caveats, VolcanoCaveats(after, live, work));
  const auto add_if = [&](bool holds, Confidence confidence, const char* id) {
    if (holds) caveats.push_back({confidence, {id}});
  };
  const auto names_queue = [](const Pod& pod) {
    return pod.meta.labels.Find("kueue.x-k8s.io/podset") || (pod.spec && !pod.spec->kueue_workload.empty());
  };
  const auto asks_for_queue = [](const Job* job) {
    return job->kind == "Workload" || job->meta.labels.Find(kQueueLabel);
  };
  const auto is_reprioritized = [&](const kueue::Workload& workload) {
    const PriorityClass* edited =
        FindObject(change.manifests.setup.workload_classes, "", workload.priority_class);
    return edited != nullptr && !workload.finished && edited->value != workload.priority;
  };
  add_if(!live.Listed("Node"), Confidence::kMedium, "caveat.no-nodes");
  add_if(live.Listed("Node") && !live.Listed("Pod"), Confidence::kMedium, "caveat.no-pods");
  add_if(!live.Listed("Workload") && !live.cluster_queues.empty(), Confidence::kMedium,
         "caveat.no-workloads");
  add_if(live.cluster_queues.empty() &&
             (!live.kueue_workloads.empty() || std::ranges::any_of(live.pods, names_queue) ||
              (after.cluster_queues.empty() && std::ranges::any_of(work, asks_for_queue))),
         Confidence::kLow, "caveat.no-queues");
  add_if(std::ranges::any_of(live.pods, [](const Pod& pod) { return !pod.spec; }), Confidence::kLow,
         "caveat.old-capture");
  add_if(std::ranges::any_of(live.kueue_workloads, is_reprioritized), Confidence::kMedium,
         "caveat.priority-edit");
  return caveats;
}

Eviction Simulation::TotalLoss() const {
  Eviction total;
  const auto add = [](std::optional<double>& sum, std::optional<double> more) {
    sum = sum && more ? std::optional(*sum + *more) : std::nullopt;
  };
  for (const Evicted& each : evicted) {
    total.pods += each.loss.pods;
    total.held.Add(each.loss.held);
    add(total.gpu_hours, each.loss.gpu_hours);
    add(total.slice_hours, each.loss.slice_hours);
  }
  return total;
}

Result<Simulation> Simulate(const Objects& live, const std::vector<NodePool>& pools, const Change& change,
                            std::optional<Time> now, Notes& notes) {
  Objects setup = SetupOf(live);
  ApplyManifests({.node_pools = pools}, setup);
  ASSIGN_OR_RETURN(const Edited edited, Edit(setup, change, live));
  Simulation result{.cluster = notes.Cluster(),
                    .changes = DescribeChange(change, edited),
                    .caveats = CaveatsOfInputs(live, edited.setup, change)};
  LimitTable limits;
  {
    const Objects sound = InGoodOrder(setup);
    ASSIGN_OR_RETURN(Edited sound_edited, Edit(sound, change, live));
    Twin before(sound, live, Twin::Start::kEmpty, now);
    Twin after(std::move(sound_edited.setup), live, Twin::Start::kEmpty, now);
    limits.ReadBounds(before, after);
    result.lasting = FindBrokenQueues(before, after);
    if (change.EditsSetup()) Append(result.lasting, FindJobsShutOut(live, before, after));
    Append(result.lasting, FindHopelessSubmissions(change.manifests.submissions, after));
  }
  Rehearsal rehearsal(setup, live, now, result);
  rehearsal.Prepare(limits);
  rehearsal.Play(change, edited, limits);
  rehearsal.Report(notes);
  result.limits = limits.Rows();
  for (const ResourceQuota& quota : edited.setup.quotas) {
    for (const auto& [key, hard] : quota.hard) {
      if (EnforcesNothing(key)) {
        notes.Warn("note.quota-key-idle", {{"name", quota.meta.ns + "/" + quota.meta.name}, {"key", key}});
      }
    }
  }
  for (const Submission& each : change.manifests.submissions) {
    const Job& job = JobIn(each);
    if (FindOwner(live, job.meta.ns, {.kind = job.kind, .name = job.meta.name}) == nullptr) continue;
    notes.Warn("note.second-copy", {{"name", ObjectName(job.kind, job.meta)}});
  }
  FindLoweredLimits(result);
  std::ranges::stable_sort(result.lasting, std::greater(), &Finding::severity);
  return result;
}

}  // namespace gpuplan
