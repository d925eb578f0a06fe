

#include "base/quantity.h"
#include "base/text.h"
#include "formats/objects/fields.h"
#include "formats/objects/jobs.h"
#include "formats/objects/kueue.h"
#include "formats/objects/pod_spec.h"

namespace gpuplan {
namespace {

constexpr size_t kMostTopologyLevels = 16;

template <typename Enum>
Status ReadEnum(JsonView map, std::string_view key, Enum& value) {
  if (map[key].Text().empty()) return Ok();
  // v1beta1's words for the same thing.
  const bool is_old_word =
      std::is_same_v<Enum, kueue::Search> && Has(std::array{"Borrow", "Preempt"}, map[key].String());
  ASSIGN_OR_RETURN(value, InContext(key, ParseName<Enum>(is_old_word ? "MayStopSearch" : map[key].Text())));
  return Ok();
}

Result<kueue::Quota> DecodeFlavorQuota(JsonView json) {
  kueue::Quota quota{json["name"].Text()};
  const auto read = [&](const char* key) -> Result<std::optional<int64_t>> {
    if (!json[key]) return std::nullopt;
    ASSIGN_OR_RETURN(const int64_t amount, InContext(key, DecodeAmount(quota.resource, json[key])));
    return amount;
  };
  ASSIGN_OR_RETURN(const std::optional<int64_t> nominal, read("nominalQuota"));
  if (!nominal) return BadInput(fmt::format("{} has no nominalQuota", Excerpt(quota.resource)));
  quota.nominal = *nominal;
  ASSIGN_OR_RETURN(quota.borrowing_limit, read("borrowingLimit"));
  ASSIGN_OR_RETURN(quota.lending_limit, read("lendingLimit"));
  return quota;
}

Status DecodeQuotaHolder(JsonView json, JsonView parent, kueue::QuotaHolder& holder) {
  const JsonView spec = json["spec"];
  ASSIGN_OR_RETURN(holder.meta, DecodeMetadata(json["metadata"], false));
  holder.parent = parent.Text();
  if (const JsonView weight = spec["fairSharing"]["weight"]) {
    const std::optional<int64_t> billionths = ParseQuantity(Trim(weight.Text()), 9);
    if (billionths.value_or(-1) < 0) return BadInput("fairSharing.weight is not a number from 0 up");
    holder.weight = static_cast<double>(billionths.value_or(0)) / 1e9;
  }
  for (const JsonView each : spec["resourceGroups"].Elements()) {
    kueue::ResourceGroup& group =
        holder.groups.emplace_back(kueue::ResourceGroup{each["coveredResources"].Texts()});
    for (const JsonView flavor : each["flavors"].Elements()) {
      kueue::FlavorQuotas& offer = group.flavors.emplace_back(kueue::FlavorQuotas{flavor["name"].Text()});
      for (const JsonView quota : flavor["resources"].Elements()) {
        ASSIGN_OR_RETURN(offer.quotas.emplace_back(), DecodeFlavorQuota(quota));
      }
    }
  }
  return Ok();
}

Status ReadPolicies(JsonView spec, kueue::ClusterQueue& queue) {
  const JsonView preemption = spec["preemption"];
  RETURN_IF_ERROR(ReadEnum(spec, "queueingStrategy", queue.strategy));
  RETURN_IF_ERROR(ReadEnum(spec, "stopPolicy", queue.stop));
  RETURN_IF_ERROR(ReadEnum(spec["flavorFungibility"], "whenCanBorrow", queue.when_can_borrow));
  RETURN_IF_ERROR(ReadEnum(spec["flavorFungibility"], "whenCanPreempt", queue.when_can_preempt));
  RETURN_IF_ERROR(ReadEnum(spec["flavorFungibility"], "preference", queue.preference));
  RETURN_IF_ERROR(ReadEnum(preemption, "withinClusterQueue", queue.within_queue));
  RETURN_IF_ERROR(ReadEnum(preemption, "reclaimWithinCohort", queue.reclaim));
  queue.max_priority_threshold = Int32In(preemption["borrowWithinCohort"]["maxPriorityThreshold"]);
  return ReadEnum(preemption["borrowWithinCohort"], "policy", queue.while_borrowing);
}

}  // namespace

Status DecodeClusterQueue(JsonView json, Objects& objects) {
  const JsonView spec = json["spec"];
  kueue::ClusterQueue queue;
  RETURN_IF_ERROR(DecodeQuotaHolder(json, spec["cohortName"] ? spec["cohortName"] : spec["cohort"], queue));
  RETURN_IF_ERROR(ReadPolicies(spec, queue));
  queue.namespaces = DecodeSelector(spec["namespaceSelector"]);
  if (json["metadata"]["deletionTimestamp"]) queue.stop = std::max(queue.stop, kueue::Stop::kHold);
  NoteFeature(Feature::kAdmissionChecks,
              spec["admissionChecks"].At(0) || spec["admissionChecksStrategy"]["admissionChecks"].At(0),
              queue.features);
  NoteFeature(Feature::kAdmissionFairSharing,
              spec["admissionScope"]["admissionMode"].String().starts_with("UsageBased"), queue.features);
  NoteFeature(Feature::kConcurrentAdmission, spec["concurrentAdmissionPolicy"].IsObject(), queue.features);
  objects.cluster_queues.push_back(std::move(queue));
  return Ok();
}

Status DecodeCohort(JsonView json, Objects& objects) {
  const JsonView spec = json["spec"];
  kueue::Cohort cohort;
  RETURN_IF_ERROR(DecodeQuotaHolder(json, spec["parentName"] ? spec["parentName"] : spec["parent"], cohort));
  objects.cohorts.push_back(std::move(cohort));
  return Ok();
}

Status DecodeLocalQueue(JsonView json, Objects& objects) {
  kueue::LocalQueue queue{.cluster_queue = json["spec"]["clusterQueue"].Text()};
  ASSIGN_OR_RETURN(queue.meta, DecodeMetadata(json["metadata"], true));
  RETURN_IF_ERROR(ReadEnum(json["spec"], "stopPolicy", queue.stop));
  objects.local_queues.push_back(std::move(queue));
  return Ok();
}

Status DecodeResourceFlavor(JsonView json, Objects& objects) {
  const JsonView spec = json["spec"];
  ASSIGN_OR_RETURN(Metadata meta, DecodeMetadata(json["metadata"], false));
  objects.flavors.push_back({std::move(meta), DecodeLabels(spec["nodeLabels"]),
                             DecodeTaints(spec["nodeTaints"]), DecodeTolerations(spec["tolerations"]),
                             spec["topologyName"].Text()});
  return Ok();
}

Status DecodeKueueTopology(JsonView json, Objects& objects) {
  kueue::Topology topology;
  ASSIGN_OR_RETURN(topology.meta, DecodeMetadata(json["metadata"], false));
  for (const JsonView level : json["spec"]["levels"].Elements()) {
    topology.levels.push_back(level["nodeLabel"].Text());
  }
  if (topology.levels.empty() || topology.levels.size() > kMostTopologyLevels) {
    return BadInput(fmt::format("it does not have from 1 to {} levels", kMostTopologyLevels));
  }
  objects.topologies.push_back(std::move(topology));
  return Ok();
}

Status DecodeWorkloadPriorityClass(JsonView json, Objects& objects) {
  ASSIGN_OR_RETURN(Metadata meta, DecodeMetadata(json["metadata"], false));
  const std::optional<int64_t> value = Int32In(json["value"]);
  if (!value) return BadInput("it has no value");
  objects.workload_classes.push_back({std::move(meta), *value});
  return Ok();
}

}  // namespace gpuplan
