#include "sched/kueue/from_job.h"

#include "fleet/node_match.h"
#include "sched/pod_shape.h"

namespace gpuplan::kueue {
namespace {

tl::expected<int64_t, Message> PriorityOf(const Job& job, const Objects& objects) {
  const auto missing = [](const char* kind, std::string_view name) {
    return tl::unexpected(Message{"why.missing", {{"kind", kind}, {"name", name}}});
  };
  if (const std::string_view name = job.meta.labels["kueue.x-k8s.io/priority-class"]; !name.empty()) {
    if (const PriorityClass* known = FindObject(objects.workload_classes, "", name)) return known->value;
    return missing("WorkloadPriorityClass", name);
  }
  const auto names_one = [](const PodSet& pods) { return !pods.spec->priority_class.empty(); };
  const auto first = std::ranges::find_if(job.pod_sets, names_one);
  const PodSpec spec{.priority_class = first != job.pod_sets.end() ? first->spec->priority_class : ""};
  if (const PriorityClass* known = PriorityClassOf(spec, objects)) return known->value;
  if (spec.priority_class.empty() || !objects.Listed("PriorityClass")) return 0;
  return missing("PriorityClass", spec.priority_class);
}

}  // namespace

tl::expected<std::vector<Workload>, Message> WorkloadsFor(const Job& job, const Objects& objects) {
  if (job.IsVcjob()) return {};
  Workload workload{job};
  workload.queue = job.meta.labels[kQueueLabel];
  if (workload.queue.empty() && FindObject(objects.local_queues, job.meta.ns, "default") != nullptr) {
    workload.queue = "default";
  }
  const Config config = objects.kueue_configs.empty() ? Config() : objects.kueue_configs.back();
  const bool is_managed = config.managed_namespaces
                              ? SelectsNamespace(config.managed_namespaces, objects, job.meta.ns)
                              : job.meta.ns != "kube-system" && job.meta.ns != "kueue-system";
  if (!is_managed || (workload.queue.empty() && !config.manages_every_job)) return {};
  const tl::expected<int64_t, Message> priority = PriorityOf(job, objects);
  if (!priority) return tl::unexpected(priority.error());
  workload.priority = *priority;
  if (job.kind != "Deployment") return std::vector{std::move(workload)};

  std::vector<Workload> each_pod;
  for (int64_t i = 0, count = std::exchange(workload.pod_sets.front().count, 1); i < count; ++i) {
    each_pod.push_back(workload);

    each_pod.back().meta.name += fmt::format("-{}", i);
  }
  return each_pod;
}

Workload AsNew(Workload workload) {
  workload.admission.reset();
  workload.finished_pods.clear();
  workload.statements.clear();
  workload.created = workload.requeued = workload.reserved = std::nullopt;
  return workload;
}

Workload WithDefaultRequests(Workload workload, const Objects& objects) {
  for (PodSet& pods : workload.pod_sets) {
    pods.spec = WithDefaults(pods.spec, workload.meta.ns, objects, Defaulting::kKueue);
  }
  return workload;
}

}  // namespace gpuplan::kueue
