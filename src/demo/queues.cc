#include "demo/queues.h"

#include <fmt/core.h>

#include "base/collections.h"
#include "base/dice.h"

namespace gpuplan::demo {
namespace {

using Fields = Json::Object;
using Items = Json::Array;
using namespace std::chrono_literals;

constexpr const char* kGpuResource = "nvidia.com/gpu";

Json KueueObject(const char* kind, Fields metadata, Fields spec, Fields status = {}) {
  return Fields{{"apiVersion", "kueue.x-k8s.io/v1beta2"},
                {"kind", kind},
                {"metadata", std::move(metadata)},
                {"spec", std::move(spec)},
                {"status", std::move(status)}};
}

Json ClusterQueueObject(const TeamQueue& queue, const std::string& flavor) {
  const Fields quota = {{"name", kGpuResource}, {"nominalQuota", queue.gpus}};
  const Fields group = {{"coveredResources", Items{kGpuResource}},
                        {"flavors", Items{Fields{{"name", flavor}, {"resources", Items{quota}}}}}};
  return KueueObject(
      "ClusterQueue", {{"name", queue.ns}},
      {{"cohortName", "training"},
       {"namespaceSelector", Fields()},
       {"preemption", Fields{{"reclaimWithinCohort", "Any"}, {"withinClusterQueue", "LowerPriority"}}},
       {"resourceGroups", Items{group}}});
}

Fields ConditionSince(const char* type, Time time) {
  return {{"type", type}, {"status", "True"}, {"lastTransitionTime", FormatTime(time)}};
}

Fields AdmittedStatus(const Service& service, Time admitted, std::optional<Time> finished = std::nullopt) {
  const Fields given = {
      {"name", "workers"}, {"count", service.pods}, {"flavors", Fields{{kGpuResource, service.group}}}};
  Items conditions = {ConditionSince("QuotaReserved", admitted)};
  if (finished) conditions.emplace_back(ConditionSince("Finished", *finished));
  return {{"admission", Fields{{"clusterQueue", service.ns}, {"podSetAssignments", Items{given}}}},
          {"conditions", conditions}};
}

Fields PendingStatus(const Service& service, Time since) {
  const std::string message = fmt::format(
      "couldn't assign flavors to pod set workers: insufficient unused quota for {} in flavor {}, {} more "
      "needed",
      kGpuResource, service.group, service.pods * service.units);
  return {{"conditions", Items{Fields{{"type", "QuotaReserved"},
                                      {"status", "False"},
                                      {"reason", "Pending"},
                                      {"message", message},
                                      {"lastTransitionTime", FormatTime(since)}}}}};
}

Json WorkloadObject(const Service& service, Time created, Fields status) {
  const Fields amounts = {{"cpu", service.cores},
                          {"memory", fmt::format("{}Gi", service.memory_gib)},
                          {kGpuResource, service.units}};
  const Fields pod = {
      {"containers", Items{Fields{{"name", "main"}, {"resources", Fields{{"limits", amounts}}}}}},
      {"tolerations", Items{Fields{{"key", kGpuResource}, {"operator", "Exists"}}}}};
  const Fields owner = {
      {"apiVersion", "jobset.x-k8s.io/v1alpha2"}, {"kind", "JobSet"}, {"name", service.name}};
  return KueueObject(
      "Workload",
      {{"name", "jobset-" + service.name},
       {"namespace", service.ns},
       {"creationTimestamp", FormatTime(created)},
       {"ownerReferences", Items{owner}}},
      {{"queueName", "training"},
       {"podSets",
        Items{Fields{{"name", "workers"}, {"count", service.pods}, {"template", Fields{{"spec", pod}}}}}}},
      std::move(status));
}

// A Job that has run, and whose pods are gone.
Json ExperimentObject(const std::string& ns, const std::string& name, int gpus, Time created,
                      const Interval& ran) {
  const Fields container = {{"name", "main"},
                            {"resources", Fields{{"limits", Fields{{kGpuResource, gpus}}}}}};
  return Fields{{"apiVersion", "batch/v1"},
                {"kind", "Job"},
                {"metadata", Fields{{"name", name},
                                    {"namespace", ns},
                                    {"labels", Fields{{"kueue.x-k8s.io/queue-name", "training"}}},
                                    {"creationTimestamp", FormatTime(created)}}},
                {"spec", Fields{{"template", Fields{{"spec", Fields{{"containers", Items{container}}}}}}}},
                {"status", Fields{{"startTime", FormatTime(ran.start)},
                                  {"conditions", Items{ConditionSince("Complete", ran.end)}}}}};
}

struct PastRun {
  std::string ns;
  std::string name;  // Empty for an earlier run of a job that waits now, which has its own Workload.
  int gpus = 0;
  Time created;
  Duration length{};
  Time start;
};

// A job that waits now has run every other day.
std::vector<PastRun> EarlierRunsOf(const Service& service) {
  std::vector<PastRun> runs;
  runs.reserve(4);
  Time start = kTrainingSince;
  for (const Duration wait : std::array<Duration, 4>{5min, 50min, 2h, 7h}) {
    start -= 48h;
    runs.push_back({service.ns, "", service.pods * service.units, start - wait, 20h, start});
  }
  return runs;
}

// Sweeps of small jobs in working hours, on the days before today's training began.
std::vector<PastRun> SweepsOf(const TeamQueue& queue) {
  constexpr std::array kSizes = {1, 1, 1, 2, 2, 4, 8};
  constexpr int kSweeps = 30;
  Dice dice(static_cast<uint64_t>(queue.gpus));
  const auto minutes_below = [&](size_t count) { return 1min * static_cast<int64_t>(dice.Below(count)); };
  std::vector<PastRun> runs;
  runs.reserve(kSweeps);
  for (int number = 0; number < kSweeps; ++number) {
    const Time created =
        FloorTo(kTrainingSince, 24h) - 24h * (5 - number / 6) + 8h + 1h * (number % 6) + minutes_below(60);
    const int gpus = kSizes.at(dice.Below(kSizes.size()));
    runs.push_back(
        {queue.ns, fmt::format("sweep-{}", number), gpus, created, 20min + minutes_below(300), created});
  }
  return runs;
}

// Each sweep waited its turn for the cohort's quota, so that the record is one that could have happened.
void ForEachExperiment(const ClusterPlan& plan, const std::function<void(const Json&)>& emit) {
  std::vector<PastRun> runs;
  std::vector<Time> free_from;  // Of each GPU of the quota.
  for (const Service& service : plan.backlog) Append(runs, EarlierRunsOf(service));
  for (const TeamQueue& queue : plan.queues) {
    Append(runs, SweepsOf(queue));
    free_from.resize(free_from.size() + static_cast<size_t>(queue.gpus));
  }
  std::ranges::stable_sort(runs, {}, &PastRun::created);
  for (const PastRun& run : runs) {
    std::ranges::sort(free_from);
    const Time start = std::max(run.start, free_from[static_cast<size_t>(run.gpus) - 1]);
    std::fill_n(free_from.begin(), run.gpus, start + run.length);
    if (run.name.empty()) continue;
    emit(ExperimentObject(run.ns, run.name, run.gpus, run.created, {start, start + run.length}));
  }
}

}  // namespace

void ForEachQueueObject(const SampleCluster& cluster, const std::function<void(const Json&)>& emit) {
  const ClusterPlan& plan = cluster.plan;
  if (plan.queues.empty()) return;
  const std::string& flavor = plan.groups.front().name;
  emit(Fields{{"apiVersion", "config.kueue.x-k8s.io/v1beta2"},
              {"kind", "Configuration"},
              {"resources", Fields{{"excludeResourcePrefixes", Items{"cpu", "memory"}}}}});
  emit(KueueObject("ResourceFlavor", {{"name", flavor}},
                   {{"nodeLabels", Fields{{std::string(kGroupLabel), flavor}}}}));
  for (const TeamQueue& queue : plan.queues) {
    emit(ClusterQueueObject(queue, flavor));
    emit(KueueObject("LocalQueue", {{"name", "training"}, {"namespace", queue.ns}},
                     {{"clusterQueue", queue.ns}}));
  }
  ForEachExperiment(plan, emit);
  for (const Service& service : plan.services) {
    if (service.behaviour == Behaviour::kTraining) {
      emit(WorkloadObject(service, kTrainingSince - 25min, AdmittedStatus(service, kTrainingSince)));
    }
  }
  for (const Service& service : plan.backlog) {
    emit(WorkloadObject(service, kNow - 3h, PendingStatus(service, kNow - 3h)));
    for (const PastRun& run : EarlierRunsOf(service)) {
      Service earlier = service;
      earlier.name += "-" + FormatTime(run.start).substr(5, 5);
      emit(WorkloadObject(earlier, run.created, AdmittedStatus(earlier, run.start, run.start + run.length)));
    }
  }
}

}  // namespace gpuplan::demo
