// The part of Anonymizer that is about what the scheduler's twin reads.

#include <set>

#include "fleet/anonymous.h"
#include "fleet/node_match.h"

namespace gpuplan {

// Its labels are gone, so the terms that are about other pods go too.
SharedSpec Anonymizer::Hidden(const SharedSpec& spec, const std::string& ns) const {
  if (!spec || IsVisible(ns)) return spec;
  PodSpec hidden = *spec;
  hidden.is_anonymous = true;
  hidden.affinities.clear();
  hidden.spread.clear();
  hidden.volcano_queue.clear();
  for (std::string& claim : hidden.volume_claims) claim = Alias(ns, claim);
  if (hidden.priority) hidden.priority_class.clear();
  for (std::string* name : {&hidden.pod_group, &hidden.kueue_workload, &hidden.priority_class}) {
    *name = Alias(ns, *name);
  }
  for (PodClaim& claim : hidden.claims) claim = {Alias(ns, claim.claim), Alias(ns, claim.claim_template)};
  return std::make_shared<const PodSpec>(std::move(hidden));
}

Job Anonymizer::HiddenRun(const Job& job) const {
  if (IsVisible(job.meta.ns)) return job;
  Job hidden{Hidden(job.meta), job.kind, {}, job.created, job.finished, job.started, job.ended};
  hidden.pod_sets.reserve(job.pod_sets.size());
  for (const PodSet& pods : job.pod_sets) {
    hidden.pod_sets.push_back({.count = pods.count, .spec = Hidden(pods.spec, job.meta.ns)});
  }
  return hidden;
}

// Queues and cohorts are often named after teams. A viewer sees those that its own namespaces lead to.
std::function<std::string(const std::string&)> Anonymizer::QueueAliases() const {
  const Objects& all = inputs_.objects;
  std::set<std::string> visible = {""};
  for (const kueue::LocalQueue& local : all.local_queues) {
    if (!IsVisible(local.meta.ns)) continue;
    visible.insert(local.cluster_queue);
    const kueue::QuotaHolder* holder = FindObject(all.cluster_queues, "", local.cluster_queue);
    while (holder != nullptr && visible.insert(holder->parent).second) {
      holder = FindObject(all.cohorts, "", holder->parent);
    }
  }
  return QueueAliasesBut(std::move(visible));
}

std::function<std::string(const std::string&)> Anonymizer::QueueAliasesBut(
    std::set<std::string> visible) const {
  return [this, seen = std::move(visible)](const std::string& name) {
    constexpr size_t kDigits = 8;
    return seen.contains(name) ? name : "other-" + digest_("queue " + name).substr(0, kDigits);
  };
}

void Anonymizer::AddHiddenQueues(Objects& objects) const {
  const Objects& all = inputs_.objects;
  const auto alias = QueueAliases();
  const auto rename = [&](kueue::QuotaHolder& holder) {
    holder.meta = {.name = alias(holder.meta.name)};
    holder.parent = alias(holder.parent);
  };
  for (const kueue::Cohort& cohort : all.cohorts) rename(objects.cohorts.emplace_back(cohort));
  for (kueue::ClusterQueue queue : all.cluster_queues) {
    if (queue.namespaces && !queue.namespaces->requirements.empty()) {
      Requirement by_name{"kubernetes.io/metadata.name", "In"};
      for (const kueue::LocalQueue& local : all.local_queues) {
        if (local.cluster_queue != queue.meta.name ||
            !SelectsNamespace(queue.namespaces, all, local.meta.ns)) {
          continue;
        }
        by_name.values.push_back(NamespaceAlias(local.meta.ns));
      }
      queue.namespaces = {{by_name}};
    }
    rename(objects.cluster_queues.emplace_back(std::move(queue)));
  }
  for (const kueue::LocalQueue& local : all.local_queues) {
    objects.local_queues.push_back({Hidden(local.meta), alias(local.cluster_queue), local.stop});
  }
  for (kueue::Workload workload : all.kueue_workloads) {
    const std::string ns = workload.meta.ns;
    workload.meta = Hidden(workload.meta);
    workload.queue = Alias(ns, workload.queue);
    for (PodSet& pods : workload.pod_sets) {
      pods.name = Alias(ns, pods.name);
      pods.spec = Hidden(pods.spec, ns);
      if (!IsVisible(ns)) pods.labels.Clear();
    }
    if (workload.admission) {
      workload.admission->cluster_queue = alias(workload.admission->cluster_queue);
      for (kueue::PodSetAssignment& given : workload.admission->pod_sets) given.name = Alias(ns, given.name);
    }
    objects.kueue_workloads.push_back(std::move(workload));
  }
}

// What is said of a viewer's own objects stays, unless it tells of a preemptor or of the cluster's nodes.
void Anonymizer::AddHiddenStatements(Objects& objects) const {
  const Objects& all = inputs_.objects;
  for (const Event& event : all.events) {
    if (IsVisible(event.meta.ns)) objects.events.push_back(event);
    if (IsVisible(event.meta.ns) || event.regarding.kind != "NodeClaim") continue;
    objects.events.push_back({{.name = event.meta.name}, event.regarding, event.statement, event.makers});
  }
  const auto hush = [&](auto& list) {
    for (auto& object : list) {
      if (IsVisible(object.meta.ns)) continue;
      for (Statement& said : object.statements) said.text.clear();
    }
  };
  hush(objects.pods);
  hush(objects.kueue_workloads);
  ForEachStatement(objects, [](Statement& said) {
    using enum Statement::Topic;
    if (said.topic == kPreempted || said.topic == kLaunchFailed || said.topic == kOther) said.text.clear();
  });
  for (const KnownAlert& rule : all.alert_rules) {
    objects.alert_rules.push_back({{.name = Alias("", rule.meta.name)}, rule.finds_idle_gpus});
  }
}

void Anonymizer::AddHiddenScheduling(Objects& objects) const {
  const Objects& all = inputs_.objects;
  objects.priority_classes = all.priority_classes;
  objects.runtime_classes = all.runtime_classes;
  objects.device_classes = all.device_classes;
  objects.device_slices = all.device_slices;
  objects.numa = all.numa;
  objects.node_pools = all.node_pools;
  objects.node_claims = all.node_claims;
  objects.flavors = all.flavors;
  objects.topologies = all.topologies;
  objects.workload_classes = all.workload_classes;
  objects.kueue_configs = all.kueue_configs;
  const auto copy = [&](auto list) {
    for (const auto& object : all.*list) (objects.*list).emplace_back(object).meta = Hidden(object.meta);
  };
  copy(&Objects::kueue_controllers);
  copy(&Objects::limit_ranges);
  for (const VolumeClaim& claim : all.volume_claims) {
    objects.volume_claims.push_back({Hidden(claim.meta), Alias("", claim.volume)});
  }
  for (const Volume& volume : all.volumes) {
    objects.volumes.push_back({{.name = Alias("", volume.meta.name)}, volume.nodes});
  }
  std::ranges::copy_if(all.short_jobs, std::back_inserter(objects.short_jobs),
                       [&](const Job& job) { return IsVisible(job.meta.ns); });
  for (const Job& job : all.job_runs) objects.job_runs.push_back(HiddenRun(job));
  copy(&Objects::claim_templates);
  copy(&Objects::device_claims);
  for (size_t i = 0; i < all.device_claims.size(); ++i) {
    for (std::string& pod : objects.device_claims[i].pods) pod = Alias(all.device_claims[i].meta.ns, pod);
  }
  std::ranges::copy_if(all.jobs, std::back_inserter(objects.jobs),
                       [&](const Job& job) { return IsVisible(job.meta.ns); });
  for (size_t i = 0; i < all.pods.size(); ++i) {
    const Pod& pod = all.pods[i];
    const bool is_like_last =
        i > 0 && pod.spec == all.pods[i - 1].spec && pod.meta.ns == all.pods[i - 1].meta.ns;
    objects.pods[i].spec = is_like_last ? objects.pods[i - 1].spec : Hidden(pod.spec, pod.meta.ns);
  }
  AddHiddenQueues(objects);
  AddHiddenVolcano(objects);
  AddHiddenStatements(objects);
}

}  // namespace gpuplan
