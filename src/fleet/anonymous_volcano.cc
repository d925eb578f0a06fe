// The part of Anonymizer that is about Volcano.

#include <set>

#include "fleet/anonymous.h"

namespace gpuplan {
namespace {

// No object ties a namespace to a queue, so a viewer sees those that its own jobs name, and all above them.
std::set<std::string> VolcanoQueuesSeen(const Objects& all, const std::vector<std::string>& namespaces) {
  std::set<std::string> seen = {"", std::string(volcano::kRootQueue)};
  const auto add = [&](std::string name) {
    while (seen.insert(name).second) {
      if (const volcano::Queue* queue = FindObject(all.volcano_queues, "", name)) name = queue->parent;
    }
  };
  add(std::string(volcano::kDefaultQueue));
  const auto add_of_jobs = [&](const auto& jobs) {
    for (const Job& job : jobs) {
      if (job.group && Has(namespaces, job.meta.ns)) add(job.group->queue);
    }
  };
  add_of_jobs(all.jobs);
  add_of_jobs(all.short_jobs);
  for (const volcano::PodGroup& group : all.pod_groups) {
    if (Has(namespaces, group.meta.ns)) add(group.spec.queue);
  }
  for (const Pod& pod : all.pods) {
    if (pod.spec && Has(namespaces, pod.meta.ns)) add(pod.spec->volcano_queue);
  }
  return seen;
}

}  // namespace

void Anonymizer::AddHiddenVolcano(Objects& objects) const {
  const Objects& all = inputs_.objects;
  objects.hypernodes = all.hypernodes;
  objects.volcano_configs = all.volcano_configs;
  const auto alias = QueueAliasesBut(VolcanoQueuesSeen(all, visible_));
  for (volcano::Queue queue : all.volcano_queues) {
    queue.meta = {.name = alias(queue.meta.name)};
    queue.parent = alias(queue.parent);
    objects.volcano_queues.push_back(std::move(queue));
  }
  // Subgroups go by labels, which another tenant's pods have lost.
  const auto hide = [&](const std::string& ns, volcano::GroupSpec& spec) {
    if (IsVisible(ns)) return;
    spec.queue = alias(spec.queue);
    for (volcano::TaskMinimum& each : spec.min_tasks) each.task = Alias(ns, each.task);
    spec.subgroups.clear();
    if (FindObject(all.priority_classes, "", spec.priority_class) == nullptr) spec.priority_class.clear();
  };
  for (volcano::PodGroup group : all.pod_groups) {
    hide(group.meta.ns, group.spec);
    group.meta = Hidden(group.meta);
    objects.pod_groups.push_back(std::move(group));
  }
  // A vcjob that waits has no pods yet, so it alone tells what it will ask for.
  for (Job job : all.jobs) {
    const std::string ns = job.meta.ns;
    if (!job.group || IsVisible(ns)) continue;
    hide(ns, *job.group);
    job.meta = Hidden(job.meta);
    for (PodSet& pods : job.pod_sets) {
      pods = {.name = Alias(ns, pods.name),
              .count = pods.count,
              .labels = Hidden(Metadata{.ns = ns, .labels = pods.labels}).labels,
              .spec = Hidden(pods.spec, ns)};
    }
    objects.jobs.push_back(std::move(job));
  }
}

}  // namespace gpuplan
