#include "analysis/replay/history.h"

#include <set>

#include "analysis/replay/cluster.h"
#include "analysis/replay/stage.h"
#include "analysis/replay/templates.h"
#include "base/numbers.h"
#include "base/text.h"
#include "fleet/node_match.h"
#include "fleet/owners.h"
#include "sched/pod_shape.h"

namespace gpuplan::replay {
namespace {

using JobKey = std::pair<std::string, std::string>;  // A namespace, and Kind/name.

JobKey KeyOfJob(const Job& job) { return {job.meta.ns, job.kind + "/" + job.meta.name}; }

// A Workload goes by the name of what it was made for.
JobKey KeyOfOwner(const Job& job) {
  return job.meta.owner ? JobKey(job.meta.ns, job.meta.owner->KindAndName()) : KeyOfJob(job);
}

class Chronicler {
 public:
  Chronicler(const ClusterView& view, const std::vector<TraceNode>& nodes, Time now,
             std::string_view team_label)
      : objects_(view.inputs.objects),
        nodes_(nodes),
        now_(now),
        team_label_(team_label),
        templates_(objects_, nodes, GpuResourceOf(view.cluster)) {
    trace_.resource = GpuResourceOf(view.cluster);
    for (const Job& job : objects_.job_runs) runs_[KeyOfJob(job)] = &job;
    for (const Pod& pod : objects_.pods) {
      if (Amount(pod.requests, trace_.resource) == 0) continue;
      pods_[{pod.meta.ns, "Pod/" + pod.meta.name}].push_back(&pod);
      for (const OwnerRef& owner : OwnerChain(objects_, pod)) {
        pods_[{pod.meta.ns, owner.KindAndName()}].push_back(&pod);
      }
    }
  }

  [[nodiscard]] const std::string& Resource() const { return trace_.resource; }

  void AddObjects(const Interval& window) {
    const auto is_within = [&](const Job& job) { return job.ended.value_or(now_) > window.start; };
    for (const kueue::Workload& workload : objects_.kueue_workloads) {
      created_[KeyOfOwner(workload)] = workload.created.value_or(Time());
      if (!is_within(workload)) continue;
      const Job* const* owner = FindOrNull(runs_, KeyOfOwner(workload));
      Add({workload, owner != nullptr ? *owner : nullptr,
           workload.admission ? &*workload.admission : nullptr},
          KeyOfOwner(workload), workload.queue, workload.priority,
          FirstOf(workload.started, workload.reserved));
    }
    for (const auto& [key, job] : runs_) {
      const bool is_a_part =
          job->meta.owner && (runs_.contains(KeyOfOwner(*job)) || created_.contains(KeyOfOwner(*job)));
      if (is_a_part || !created_.emplace(key, job->created.value_or(Time())).second || !is_within(*job)) {
        continue;
      }
      Add({*job}, key, job->group ? job->group->queue : std::string(job->meta.labels[kQueueLabel]),
          std::nullopt, job->started);
    }
  }

  // A name may have been used before, by a job that is gone.
  void AddRecorded(const RecordedJobs& recorded) {
    for (const RecordedJob& job : recorded.jobs) {
      const Time* created = FindOrNull(created_, JobKey(job.ns, job.workload));
      if (created != nullptr && job.start >= *created) continue;
      std::map<int64_t, int64_t, std::greater<>> counts;
      for (const int64_t gpus : job.pods) ++counts[gpus];
      TraceJob& added = trace_.jobs.emplace_back(
          TraceJob{.name = job.ns + "/" + job.workload,
                   .origin = trace_.origins.IdOf({job.team, job.ns, UsualQueueOf(job.ns)}),
                   .submit = job.submit,
                   .duration = job.duration,
                   .recorded_wait = Interval{job.submit, job.start}.Length()});
      for (const auto& [gpus, count] : counts) {
        added.pods.push_back(
            {trace_.asks.IdOf({.gpus = gpus, .pod = templates_.AddPlain(job.ns, gpus)}), count});
      }
      unfinished_ += job.is_running ? 1 : 0;
      rough_ends_ += job.has_rough_end ? 1 : 0;
      ++from_metrics_;
    }
    undated_ +=
        std::ranges::count_if(recorded.undated, [&](const JobKey& key) { return !created_.contains(key); });
  }

  Trace Take(Notes& notes) && {
    if (never_ran_ > 0) notes.Warn("replay.never-ran", {{"count", never_ran_}});
    if (undated_ > 0) notes.Warn("replay.undated", {{"count", undated_}});
    if (unfinished_ > 0) notes.Assume("replay.still-running", {{"count", unfinished_}});
    if (unsure_starts_ > 0) notes.Assume("replay.unsure-starts", {{"count", unsure_starts_}});
    if (from_metrics_ > 0) notes.Assume("replay.from-metrics", {{"count", from_metrics_}});
    if (rough_ends_ > 0) notes.Assume("replay.rough-ends", {{"count", rough_ends_}});
    trace_.templates = std::move(templates_).Take(notes);
    return std::move(trace_);
  }

 private:
  // The metrics do not tell a job's queue.
  [[nodiscard]] std::string UsualQueueOf(const std::string& ns) const {
    const auto found =
        std::ranges::find(objects_.local_queues, ns, [](const auto& queue) { return queue.meta.ns; });
    return found != objects_.local_queues.end() ? found->meta.name : "";
  }

  // Empty if it may use all, or if today's nodes have none that it selects.
  [[nodiscard]] std::string ModelsFor(const NodeConstraints& constraints) const {
    if (constraints.selector == Labels() && constraints.affinity.empty()) return "";
    std::set<std::string> all;
    std::set<std::string> selected;
    for (const TraceNode& node : nodes_) {
      all.insert(node.model);
      const Node* object = FindObject((node.cluster ? *node.cluster : objects_).nodes, "", node.name);
      if (object != nullptr && SelectsNode(constraints, *object)) selected.insert(node.model);
    }
    return selected == all ? "" : Join({selected.begin(), selected.end()}, "|");
  }

  // Only GPU nodes are replayed, so pods without GPUs are left out.
  [[nodiscard]] int64_t CountOf(const PodSet& pods) const {
    return Amount(pods.spec->Requests(), trace_.resource) > 0 ? pods.count : 0;
  }

  std::vector<Pods> PodsOf(JobRecord record, const JobKey& key) {
    if (const auto* pods = FindOrNull(pods_, key)) record.pods = *pods;
    std::vector<Pods> all;
    for (const PodSet& pods : record.job.pod_sets) {
      if (CountOf(pods) == 0) continue;
      const size_t pod = templates_.Add(record, pods);
      const Resources requests = templates_.SpecAt(pod).Requests();
      const int64_t gpus = std::min(Amount(requests, trace_.resource), int64_t{limits::kGpusPerNode} + 1);
      all.push_back({trace_.asks.IdOf({.cpu = Amount(requests, "cpu"),
                                       .gpus = gpus,
                                       .models = ModelsFor(templates_.SpecAt(pod).nodes),
                                       .memory_mib = Amount(requests, "memory") >> 20,
                                       .pod = pod}),
                     pods.count});
    }
    return all;
  }

  [[nodiscard]] std::string TeamOf(const Job& job, const JobKey& key) const {
    if (const auto* pods = FindOrNull(pods_, key)) {
      return DescribeHolder(objects_, {key.first, pods->front()->meta.name}, team_label_).team;
    }
    const Job* const* owner = FindOrNull(runs_, key);
    const Namespace* ns = FindObject(objects_.namespaces, "", key.first);
    for (const std::string_view team :
         {job.pod_sets.front().labels[team_label_],
          owner != nullptr ? (*owner)->pod_sets.front().labels[team_label_] : "",
          ns != nullptr ? ns->meta.labels[team_label_] : ""}) {
      if (!team.empty()) return std::string(team);
    }
    return key.first;
  }

  // When it first had all its pods on nodes. `since` stands in if its pods are gone; empty if they still
  // wait.
  std::optional<Time> StartOf(const JobKey& key, Time since, size_t count, bool has_ended) {
    const auto* pods = FindOrNull(pods_, key);
    if (pods == nullptr) {
      ++unsure_starts_;
      return since;
    }
    std::vector<Time> starts;
    for (const Pod* pod : *pods) {
      if (pod->started) starts.push_back(std::max(since, *pod->started));
    }
    if (starts.empty()) return has_ended || pods->front()->IsBound() ? std::optional(since) : std::nullopt;
    std::ranges::sort(starts);
    return starts[std::min(count, starts.size()) - 1];
  }

  void Add(const JobRecord& record, const JobKey& key, const std::string& queue,
           std::optional<int64_t> priority, std::optional<Time> let_go) {
    const Job& job = record.job;
    size_t count = 0;
    for (const PodSet& pods : job.pod_sets) count += static_cast<size_t>(CountOf(pods));
    if (count == 0) return;
    if (!job.created || (job.finished && !job.ended)) {
      ++undated_;
      return;
    }
    const std::optional<Time> start = let_go ? StartOf(key, *let_go, count, job.finished) : std::nullopt;
    never_ran_ += start ? 0 : 1;
    if (!start) return;
    unfinished_ += job.finished ? 0 : 1;
    const PodSet& first = job.pod_sets.front();
    trace_.jobs.push_back(
        {.name = key.first + "/" + key.second,
         .origin = trace_.origins.IdOf({TeamOf(job, key), key.first, queue}),
         .submit = std::min(*job.created, *start),
         .duration = Interval{*start, job.ended.value_or(now_)}.Length(),
         .priority = priority.value_or(ShapeOfPod(key.first, first.labels, first.spec, objects_)->priority),
         .pods = PodsOf(record, key),
         .recorded_wait = Interval{*job.created, *start}.Length()});
  }

  const Objects& objects_;
  const std::vector<TraceNode>& nodes_;
  const Time now_;
  const std::string_view team_label_;
  TemplateMaker templates_;
  std::map<JobKey, const Job*> runs_;
  std::map<JobKey, std::vector<const Pod*>> pods_;  // Those with GPUs, under each of their owners.
  std::map<JobKey, Time> created_;                  // Of the jobs that objects tell of.
  Trace trace_;
  int64_t never_ran_ = 0;
  int64_t undated_ = 0;
  int64_t unfinished_ = 0;
  int64_t unsure_starts_ = 0;
  int64_t from_metrics_ = 0;
  int64_t rough_ends_ = 0;
};

}  // namespace

Trace HistoryOf(const ClusterView& view, const std::vector<TraceNode>& nodes, const Interval& window,
                std::string_view team_label, Notes& notes) {
  Chronicler chronicler(view, nodes, window.end, team_label);
  chronicler.AddObjects(window);
  const Result<RecordedJobs> recorded = ReadRecordedJobs(view, chronicler.Resource(), window, team_label);
  if (!recorded) {
    notes.Gap(recorded.error().In("reading kube-state-metrics"));
  } else {
    chronicler.AddRecorded(*recorded);
    if (recorded->jobs.empty()) notes.Assume("replay.only-objects");
  }
  Trace trace = std::move(chronicler).Take(notes);
  KeepWithin(window, trace);
  return trace;
}

}  // namespace gpuplan::replay
