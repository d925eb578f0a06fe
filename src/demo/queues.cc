#include "demo/queues.h"

#include <fmt/core.h>

#include "base/collections.h"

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

Json WorkloadObject(const Service& service, Time created, bool is_admitted) {
  const Fields amounts = {
      {"cpu", service.cores}, {"memory", fmt::format("{}Gi", kGiBPerPod)}, {kGpuResource, service.units}};
  const Fields pod = {
      {"containers", Items{Fields{{"name", "main"}, {"resources", Fields{{"limits", amounts}}}}}},
      {"tolerations", Items{Fields{{"key", kGpuResource}, {"operator", "Exists"}}}}};
  const Fields owner = {
      {"apiVersion", "jobset.x-k8s.io/v1alpha2"}, {"kind", "JobSet"}, {"name", service.name}};
  const Fields given = {
      {"name", "workers"}, {"count", service.pods}, {"flavors", Fields{{kGpuResource, service.group}}}};
  const Fields reserved = {
      {"type", "QuotaReserved"}, {"status", "True"}, {"lastTransitionTime", FormatTime(created)}};
  const Fields status = {
      {"admission", Fields{{"clusterQueue", service.ns}, {"podSetAssignments", Items{given}}}},
      {"conditions", Items{reserved}}};
  return KueueObject(
      "Workload",
      {{"name", "jobset-" + service.name},
       {"namespace", service.ns},
       {"creationTimestamp", FormatTime(created)},
       {"ownerReferences", Items{owner}}},
      {{"queueName", "training"},
       {"podSets",
        Items{Fields{{"name", "workers"}, {"count", service.pods}, {"template", Fields{{"spec", pod}}}}}}},
      is_admitted ? status : Fields());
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
  for (const Service& service : plan.services) {
    if (service.behaviour == Behaviour::kTraining) emit(WorkloadObject(service, kTrainingSince, true));
  }
  for (const Service& service : plan.backlog) emit(WorkloadObject(service, kNow - 3h, false));
}

}  // namespace gpuplan::demo
