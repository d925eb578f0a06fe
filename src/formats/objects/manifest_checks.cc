#include "formats/objects/manifest_checks.h"

#include <set>

#include "base/text.h"
#include "formats/objects/fields.h"

namespace gpuplan {
namespace {

constexpr std::string_view kKueueGroup = "kueue.x-k8s.io/";
constexpr std::string_view kKueueKinds =
    "ClusterQueue Cohort LocalQueue ResourceFlavor Topology WorkloadPriorityClass Workload AdmissionCheck "
    "MultiKueueCluster MultiKueueConfig ProvisioningRequestConfig";

// The keys that the map at a path may have, or the values that the text there may have. A list on the way
// stands for each of its items. A word that ends in 1 or 2 is of only v1beta1 or v1beta2.
struct Spelling {
  std::string_view kinds;
  std::string_view path;
  std::string_view words;
};

constexpr auto kSpellings = std::to_array<Spelling>({
    {"ClusterQueue Cohort LocalQueue ResourceFlavor Topology ResourceQuota NodePool Queue PodGroup HyperNode",
     "", "apiVersion kind metadata spec status"},
    {"ClusterQueue", "spec",
     "cohort1 cohortName2 resourceGroups queueingStrategy namespaceSelector flavorFungibility preemption "
     "admissionChecks1 admissionChecksStrategy stopPolicy fairSharing admissionScope "
     "concurrentAdmissionPolicy"},
    {"ClusterQueue", "spec.queueingStrategy", "BestEffortFIFO StrictFIFO"},
    {"ClusterQueue", "spec.namespaceSelector", "matchLabels matchExpressions"},
    {"ClusterQueue", "spec.namespaceSelector.matchExpressions", "key operator values"},
    {"ClusterQueue", "spec.namespaceSelector.matchExpressions.operator", "In NotIn Exists DoesNotExist"},
    {"ClusterQueue", "spec.flavorFungibility", "whenCanBorrow whenCanPreempt preference"},
    {"ClusterQueue", "spec.flavorFungibility.whenCanBorrow", "MayStopSearch TryNextFlavor Borrow1"},
    {"ClusterQueue", "spec.flavorFungibility.whenCanPreempt", "MayStopSearch TryNextFlavor Preempt1"},
    {"ClusterQueue", "spec.flavorFungibility.preference", "BorrowingOverPreemption PreemptionOverBorrowing"},
    {"ClusterQueue", "spec.preemption", "withinClusterQueue reclaimWithinCohort borrowWithinCohort"},
    {"ClusterQueue", "spec.preemption.withinClusterQueue", "Never LowerPriority LowerOrNewerEqualPriority"},
    {"ClusterQueue", "spec.preemption.reclaimWithinCohort", "Never LowerPriority Any"},
    {"ClusterQueue", "spec.preemption.borrowWithinCohort", "policy maxPriorityThreshold"},
    {"ClusterQueue", "spec.preemption.borrowWithinCohort.policy", "Never LowerPriority"},
    {"ClusterQueue LocalQueue", "spec.stopPolicy", "None Hold HoldAndDrain"},
    {"ClusterQueue Cohort LocalQueue", "spec.fairSharing", "weight"},
    {"ClusterQueue Cohort", "spec.resourceGroups", "coveredResources flavors"},
    {"ClusterQueue Cohort", "spec.resourceGroups.flavors", "name resources"},
    {"ClusterQueue Cohort", "spec.resourceGroups.flavors.resources",
     "name nominalQuota borrowingLimit lendingLimit"},
    {"Cohort", "spec", "parentName resourceGroups fairSharing"},
    {"LocalQueue", "spec", "clusterQueue stopPolicy fairSharing"},
    {"ResourceFlavor", "spec", "nodeLabels nodeTaints tolerations topologyName"},
    {"ResourceFlavor", "spec.nodeTaints", "key value effect timeAdded"},
    {"ResourceFlavor", "spec.tolerations", "key operator value effect tolerationSeconds"},
    {"Queue", "spec",
     "affinity capability dequeueStrategy deserved extendClusters guarantee parent priority reclaimable type "
     "weight"},
    {"Queue", "spec.guarantee", "resource"},
    {"PodGroup", "spec",
     "minMember minResources minTaskMember networkTopology priorityClassName queue subGroupPolicy"},
    {"PodGroup", "spec.networkTopology", "mode highestTierAllowed highestTierName"},
    {"PodGroup", "spec.subGroupPolicy",
     "labelSelector matchLabelKeys minSubGroups name networkTopology subGroupSize"},
    {"HyperNode", "spec", "members tier tierName"},
    {"HyperNode", "spec.members", "selector type"},
    {"HyperNode", "spec.members.type", "Node HyperNode"},
    {"HyperNode", "spec.members.selector", "exactMatch labelMatch regexMatch"},
    {"ResourceQuota", "spec", "hard scopes scopeSelector"},
    {"NodePool", "spec", "template disruption limits weight replicas"},
});

std::vector<std::string> KnownWords(std::string_view words, char other_version = 0) {
  std::vector<std::string> kept;
  for (std::string_view word : Split(words, ' ')) {
    if (word.back() != other_version) {
      kept.emplace_back(word.substr(0, word.size() - (IsDigit(word.back()) ? 1 : 0)));
    }
  }
  return kept;
}

Status CheckAt(JsonView value, std::string_view path, const std::vector<std::string>& words) {
  if (value.IsArray()) {
    for (const JsonView item : value.Elements()) {
      RETURN_IF_ERROR(CheckAt(item, path, words));
    }
    return Ok();
  }
  if (!value) return Ok();
  if (!path.empty()) {
    const size_t dot = std::min(path.find('.'), path.size());
    return InContext(path.substr(0, dot),
                     CheckAt(value[path.substr(0, dot)], path.substr(std::min(dot + 1, path.size())), words));
  }
  const bool are_keys = words.front() == Lower(words.front().substr(0, 1)) + words.front().substr(1);
  if (are_keys) return CheckKeys(value, words);
  if (Has(words, value.Text())) return Ok();
  return BadInput(fmt::format("unknown value \"{}\"", Excerpt(value.Text())), Suggest(value.Text(), words));
}

Status CheckResourceGroup(const kueue::ResourceGroup& group, bool has_parent, bool is_queue) {
  for (const auto& [flavor, quotas] : group.flavors) {
    if (!std::ranges::equal(quotas, group.covered, {}, &kueue::Quota::resource)) {
      return BadInput(
          fmt::format("flavor {} does not list the covered resources, in their order", Excerpt(flavor)));
    }
    for (const kueue::Quota& quota : quotas) {
      if (!has_parent && (quota.borrowing_limit || quota.lending_limit)) {
        return BadInput("it limits borrowing or lending, and is in no cohort");
      }
      if (is_queue && quota.lending_limit > quota.nominal) {
        return BadInput(
            fmt::format("the lendingLimit of {} is above its nominalQuota", Excerpt(quota.resource)));
      }
    }
  }
  return Ok();
}

Status CheckQuotaHolder(const kueue::QuotaHolder& holder, bool is_queue) {
  std::set<std::string> seen;
  for (const kueue::ResourceGroup& group : holder.groups) {
    RETURN_IF_ERROR(CheckResourceGroup(group, !holder.parent.empty(), is_queue));
    std::vector<std::string> names;
    names.reserve(group.covered.size() + group.flavors.size());
    for (const std::string& resource : group.covered) names.push_back("resource " + resource);
    for (const kueue::FlavorQuotas& offer : group.flavors) names.push_back("flavor " + offer.flavor);
    for (const std::string& name : names) {
      if (!seen.insert(name).second) return BadInput(fmt::format("{} is listed twice", Excerpt(name)));
    }
  }
  return Ok();
}

}  // namespace

Status CheckSpelling(std::string_view kind, JsonView manifest) {
  std::string_view version = manifest["apiVersion"].String();
  if (ConsumePrefix(version, kKueueGroup)) {
    if (version != "v1beta1" && version != "v1beta2") {
      return BadInput(fmt::format("unknown apiVersion \"{}\"", Excerpt(manifest["apiVersion"].String())),
                      "Write kueue.x-k8s.io/v1beta2, or v1beta1.");
    }
    if (const auto kinds = KnownWords(kKueueKinds); !Has(kinds, kind)) {
      return BadInput("Kueue has no such kind", Suggest(kind, kinds));
    }
  } else if (kind != "ResourceQuota" && !version.starts_with("karpenter.sh/") &&
             !Contains(version, ".volcano.sh/")) {
    return Ok();
  }
  for (const Spelling& spelling : kSpellings) {
    if (!Has(Split(spelling.kinds, ' '), kind)) continue;
    RETURN_IF_ERROR(
        CheckAt(manifest, spelling.path, KnownWords(spelling.words, version == "v1beta1" ? '2' : '1')));
  }
  return Ok();
}

Status CheckVolcanoRules(JsonView manifest, const Objects& decoded) {
  constexpr int64_t kMostWeight = 65535;
  for (const volcano::Queue& queue : decoded.volcano_queues) {
    if (manifest["spec"]["weight"].Integer() == 0 || queue.weight > kMostWeight) {
      return BadInput(fmt::format("its weight is not from 1 to {}", kMostWeight));
    }
    if (const std::optional<volcano::Disorder> found = volcano::DisorderIn(queue)) {
      return BadInput(fmt::format("its {} of {} is above its {}", found->lower_field,
                                  Excerpt(found->resource), found->upper_field));
    }
  }
  return Ok();
}

Status CheckKueueRules(const Objects& decoded) {
  for (const kueue::ClusterQueue& queue : decoded.cluster_queues) {
    if (queue.while_borrowing != kueue::Policy::kNever && queue.reclaim == kueue::Policy::kNever) {
      return BadInput("borrowWithinCohort needs a reclaimWithinCohort other than Never");
    }
    RETURN_IF_ERROR(CheckQuotaHolder(queue, true));
  }
  for (const kueue::Cohort& cohort : decoded.cohorts) {
    RETURN_IF_ERROR(CheckQuotaHolder(cohort, false));
  }
  const auto lacks_labels = [](const kueue::Flavor& flavor) {
    return !flavor.topology.empty() && flavor.node_labels == Labels();
  };
  if (std::ranges::any_of(decoded.flavors, lacks_labels)) {
    return BadInput("topologyName needs at least one of nodeLabels");
  }
  return Ok();
}

}  // namespace gpuplan
