// GPUs and pods that the quotas do not reach.

#include <set>

#include "analysis/quota/review.h"
#include "analysis/simulate/ever_fits.h"
#include "base/text.h"
#include "fleet/layout.h"
#include "fleet/node_match.h"

namespace gpuplan {
namespace {

bool IsMigResource(std::string_view resource) { return Contains(resource, "/mig-"); }

// The resources that Kueue charges for one of these.
std::vector<std::string> ChargedAs(const std::string& resource, const Review& review) {
  return Keys(kueue::ChargedFor({{resource, 1}}, review.twin.Kueue().State().config));
}

bool HasFlavor(const Node& node, const std::string& resource, const Review& review) {
  const std::vector<std::string> charged = ChargedAs(resource, review);
  return std::ranges::any_of(review.report.queues, [&](const QueueRow& row) {
    return row.kind == "ClusterQueue" && Has(charged, row.resource) &&
           std::ranges::any_of(row.flavors, [&](const FlavorShare& part) {
             const kueue::Flavor* flavor = FindObject(review.scene.setup.flavors, "", part.flavor);
             return flavor != nullptr && HasLabels(node.meta.labels, flavor->node_labels);
           });
  });
}

void FindGpusWithoutFlavor(Review& review) {
  NameMap<std::pair<int64_t, std::vector<std::string>>> uncovered;  // The units and their nodes, by resource.
  for (const Node& node : review.scene.setup.nodes) {
    for (const auto& [resource, amount] : node.allocatable) {
      if (amount == 0 || !IsGpuResource(resource) || HasFlavor(node, resource, review)) continue;
      uncovered[resource].first += amount;
      uncovered[resource].second.push_back(node.meta.name);
    }
  }
  for (const auto& [resource, found] : uncovered) {
    const bool is_excluded = ChargedAs(resource, review).empty();
    if (is_excluded && !IsMigResource(resource)) {
      continue;  // The quota on it is reported as enforcing nothing.
    }
    review.Find(IsMigResource(resource) ? "mig-outside-quota" : "gpus-without-flavor", Severity::kWatch, "",
                {{"resource", resource},
                 {"count", found.first},
                 {"names", JoinSome(found.second)},
                 {"gap", Term{"mig-gap.kueue"}}});
  }
}

void FindKeysThatEnforceNothing(Review& review) {
  for (const ResourceQuota& quota : review.scene.setup.quotas) {
    for (const auto& [key, hard] : quota.hard) {
      std::string_view resource = key;
      ConsumePrefix(resource, "limits.");
      if (!EnforcesNothing(key) || !IsGpuResource(resource)) continue;
      const bool has_twin_key = quota.hard.contains(fmt::format("requests.{}", resource));
      review
          .Find("quota-key-ignored", has_twin_key ? Severity::kNormal : Severity::kRisk,
                quota.meta.ns + "/" + quota.meta.name,
                {{"key", key},
                 {"resource", resource},
                 {"hard", hard},
                 {"remedy", Term{has_twin_key ? "quota-key.remove" : "quota-key.rewrite"}}})
          .namespaces = {quota.meta.ns};
    }
  }
  for (const QueueRow& row : review.report.queues) {
    if (row.kind != "ClusterQueue" || !IsGpuResource(row.resource) ||
        Has(ChargedAs(row.resource, review), row.resource)) {
      continue;
    }
    const auto makes_it = [&](const kueue::Transformation& rule) {
      return rule.outputs.contains(row.resource);
    };
    if (std::ranges::any_of(review.twin.Kueue().State().config.transformations, makes_it)) continue;
    review.Find("quota-not-charged", Severity::kRisk, row.name, {{"resource", row.resource}}).namespaces =
        row.namespaces;
  }
}

// Only on nodes that the queues count on. Elsewhere it takes nothing that was promised.
void FindBypassers(Review& review) {
  const Hosts& hosts = review.twin.Nodes().hosts;
  NameMap<std::pair<GpuCount, std::vector<std::string>>> by_namespace;
  std::map<std::pair<HostId, std::string>, bool> counted_on;
  for (const TwinJob& job : review.twin.Jobs()) {
    if (job.workload || job.kind == "DaemonSet") continue;
    GpuCount held;
    for (const PodId id : job.pods) {
      const Resident& pod = hosts.PodAt(id);
      const std::string resource = GpuResourceIn(pod.shape->requests);
      if (resource.empty() || !pod.shape->spec->kueue_workload.empty()) continue;
      const auto [known, is_new] = counted_on.try_emplace({pod.host, resource});
      if (is_new) known->second = HasFlavor(hosts[pod.host].node, resource, review);
      if (known->second) held.Add(GpusIn(pod.shape->requests));
    }
    if (held == GpuCount()) continue;
    by_namespace[job.ns].first.Add(held);
    by_namespace[job.ns].second.push_back(NameOfJob(job).workload);
  }
  for (const auto& [ns, found] : by_namespace) {
    ReportBypassers(ns, found.first, found.second, "kueue", review);
  }
}

void FindNamespacesWithoutQuota(Review& review) {
  std::set<std::string> limited;
  for (const QueueRow& row : review.report.queues) {
    limited.insert(row.namespaces.begin(), row.namespaces.end());
  }
  std::set<std::string> free;
  for (const Pod& pod : review.scene.live.pods) {
    const bool is_daemon = pod.meta.owner && pod.meta.owner->kind == "DaemonSet";
    if (!pod.finished && !is_daemon && RequestsGpus(pod.requests) && !limited.contains(pod.meta.ns)) {
      free.insert(pod.meta.ns);
    }
  }
  // Pods outside Volcano's queues have a finding of their own.
  if (limited.empty() || free.empty() ||
      std::ranges::any_of(review.report.queues, &QueueRow::IsVolcanoLeaf)) {
    return;
  }
  const std::vector<std::string> names(free.begin(), free.end());
  review
      .Find("namespace-without-quota", Severity::kWatch, "",
            {{"count", names.size()}, {"names", JoinSome(names, 6)}})
      .namespaces = names;
}

void FindMigOutsideResourceQuotas(Review& review) {
  std::set<std::string> offered;
  for (const Node& node : review.scene.setup.nodes) {
    for (const auto& [resource, amount] : node.allocatable) {
      if (amount > 0 && IsMigResource(resource)) offered.insert(resource);
    }
  }
  NameMap<std::set<std::string>> limited;
  for (const QueueRow& row : review.report.queues) {
    if (row.kind == "ResourceQuota") limited[row.namespaces.front()].insert(row.resource);
  }
  for (const auto& [ns, resources] : limited) {
    std::vector<std::string> open;
    std::ranges::set_difference(offered, resources, std::back_inserter(open));
    if (open.empty()) continue;
    review
        .Find("mig-outside-quota", Severity::kWatch, ns,
              {{"resource", JoinSome(open)}, {"gap", Term{"mig-gap.resource-quota"}}})
        .namespaces = {ns};
  }
}

void FindInactiveQueues(Review& review) {
  for (const auto& [name, queue] : review.twin.Kueue().Queues()) {
    if (!queue.inactive || queue.node == nullptr || !review.scene.live.Listed("ResourceFlavor")) continue;
    const Severity severity = queue.spec.stop != kueue::Stop::kNone ? Severity::kWatch : Severity::kCritical;
    Arguments arguments = queue.inactive->arguments;
    arguments.emplace_back("why", Term{std::string(queue.inactive->id)});
    Review::Concern& concern = review.Find("queue-inactive", severity, name, std::move(arguments));
    for (const kueue::LocalQueue& local : review.scene.setup.local_queues) {
      if (local.cluster_queue == name) concern.namespaces.push_back(local.meta.ns);
    }
  }
}

}  // namespace

void ReportBypassers(const std::string& ns, GpuCount held, const std::vector<std::string>& names,
                     const std::string& scheduler, Review& review) {
  Review::Concern& concern = review.Find("queue-bypassed", Severity::kRisk, ns,
                                         {{"count", held.gpus > 0 ? held.gpus : held.slices},
                                          {"units", Term{held.gpus > 0 ? "explain.gpus" : "simulate.slices"}},
                                          {"names", JoinSome(names)},
                                          {"how", Term{"bypassed." + scheduler}},
                                          {"remedy", Term{"bypassed-fix." + scheduler}}});
  concern.namespaces = {ns};
  concern.finding.about.ns = ns;
  if (names.size() == 1) concern.Of({ns, names.front()});
}

void ReviewCoverage(Review& review) {
  FindKeysThatEnforceNothing(review);
  FindMigOutsideResourceQuotas(review);
  if (review.scene.setup.cluster_queues.empty()) return FindNamespacesWithoutQuota(review);
  FindInactiveQueues(review);
  if (!review.scene.live.Listed("ResourceFlavor")) return;
  FindGpusWithoutFlavor(review);
  if (review.scene.live.Listed("Workload")) FindBypassers(review);
}

}  // namespace gpuplan
