#include "sched/replay/as_objects.h"
#include "sched/replay/gate.h"
#include "sched/twin.h"

namespace gpuplan::replay {
namespace {

constexpr std::string_view kSetLabel = "gpuplan/pod-set";

// The queue that the job names, else its tenant's or its namespace's.
std::string VolcanoQueueFor(const Origin& origin, const Objects& setup) {
  for (const std::string& name : {origin.queue, ObjectNameFor(origin.tenant), origin.ns}) {
    if (FindObject(setup.volcano_queues, "", name) != nullptr) return name;
  }
  return std::string(volcano::kDefaultQueue);
}

TraceNode OnePoolOf(const Trace& trace, const Objects& setup) {
  TraceNode pool;
  for (const volcano::Queue& queue : setup.volcano_queues) {
    const bool is_top = queue.meta.name != volcano::kRootQueue &&
                        (queue.parent.empty() || queue.parent == volcano::kRootQueue);
    if (is_top) pool.gpus += Amount(queue.deserved, trace.resource);
  }
  return Named(pool, "all");
}

Objects VolcanoSetupFor(const Objects& surroundings, const Objects& given) {
  Objects setup = SetupOf(surroundings);
  setup.volcano_queues = given.volcano_queues;
  setup.hypernodes = given.hypernodes;
  setup.volcano_configs = given.volcano_configs;
  setup.MarkListed("Node");
  setup.Normalize();
  return setup;
}

class VolcanoQueues : public Gate {
 public:
  VolcanoQueues(const Trace& trace, std::span<const TraceNode> nodes, const Regime& regime)
      : trace_(trace),
        regime_(regime),
        is_ruled_(RulingCluster(trace, nodes) != nullptr),
        specs_(PodSpecsOf(trace, nodes, &PodTemplate::spec)),
        surroundings_(nodes.empty() ? SurroundingsOf(trace, std::array{OnePoolOf(trace, regime.setup)})
                                    : SurroundingsOf(trace, nodes)),
        twin_(VolcanoSetupFor(surroundings_, regime.setup), surroundings_, Twin::Start::kAsItIs,
              std::nullopt),
        twin_job_of_(trace.jobs.size()),
        job_of_twin_job_(twin_.Jobs().size()) {
    twin_.SkipReasons();
    for (size_t i = 0; i < nodes.size(); ++i) node_of_name_.emplace(nodes[i].name, i);
  }

  void Submit(size_t job) override {
    const TraceJob& traced = trace_.jobs[job];
    const Origin& origin = trace_.origins[traced.origin];
    Job made{
        {.ns = ObjectNameFor(origin.tenant), .name = std::to_string(job)}, "Job", PodSetsOf(traced, specs_)};
    for (size_t set = 0; set < made.pod_sets.size(); ++set) {
      PodSet& pods = made.pod_sets[set];
      if (is_ruled_) {
        const PodTemplate& pod = trace_.templates[trace_.asks[traced.pods[set].ask].pod];
        made.meta.ns = pod.ns;
        pods.labels = pod.labels;
      }
      pods.labels.Add(kSetLabel, pods.name);
      if (!pods.labels.Find(volcano::kTaskLabel)) pods.labels.Add(volcano::kTaskLabel, pods.name);
    }
    if (!regime_.IsBypassedBy(origin)) {
      made.group = {.queue = VolcanoQueueFor(origin, twin_.Setup()), .priority = traced.priority};
    }
    if (made.group && !twin_.Setup().hypernodes.empty()) made.group->nearness = {.is_hard = false};
    twin_job_of_[job] = twin_.Jobs().size();
    job_of_twin_job_.push_back(job);
    twin_.Submit(made);
    waiting_.insert(job);
  }

  void Finish(size_t job) override { twin_.End(twin_job_of_[job]); }

  std::vector<Ruling> Settle() override {
    std::vector<Ruling> rulings;
    for (const Eviction& eviction : twin_.Settle().evictions) {
      const size_t job = job_of_twin_job_[eviction.job];
      if (waiting_.insert(job).second) rulings.push_back({job});
    }
    std::erase_if(waiting_, [&](size_t job) {
      const TwinJob& followed = twin_.Jobs()[twin_job_of_[job]];
      if (followed.Lacking() == 0) rulings.push_back({job, BoundParts(trace_.jobs[job], followed)});
      return followed.Lacking() == 0;
    });
    return rulings;
  }

 private:
  [[nodiscard]] std::vector<Part> BoundParts(const TraceJob& traced, const TwinJob& followed) const {
    if (node_of_name_.empty()) return PartsOf(traced);
    const Hosts& hosts = twin_.Nodes().hosts;
    std::vector<Part> parts;
    parts.reserve(followed.pods.size());
    for (const PodId id : followed.pods) {
      const Resident& pod = hosts.PodAt(id);
      const auto set = static_cast<size_t>(ParseIndex(pod.shape->labels[kSetLabel]).value_or(0));
      parts.push_back(
          {{traced.pods[set].ask, 1}, 0, node_of_name_.find(hosts[pod.host].node.meta.name)->second});
    }
    return parts;
  }

  const Trace& trace_;
  const Regime& regime_;
  const bool is_ruled_;
  const std::vector<SharedSpec> specs_;
  const Objects surroundings_;
  Twin twin_;
  NameMap<size_t> node_of_name_;
  std::vector<size_t> twin_job_of_;
  std::vector<size_t> job_of_twin_job_;
  std::set<size_t> waiting_;
};

}  // namespace

std::unique_ptr<Gate> VolcanoGate(const Trace& trace, std::span<const TraceNode> nodes,
                                  const Regime& regime) {
  return std::make_unique<VolcanoQueues>(trace, nodes, regime);
}

}  // namespace gpuplan::replay
