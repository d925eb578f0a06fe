#include "formats/objects/fields.h"
#include "formats/objects/jobs.h"
#include "formats/objects/kueue.h"
#include "formats/objects/statements.h"

namespace gpuplan {
namespace {

Status AddWorkloadPodSet(JsonView json, kueue::Workload& workload) {
  ASSIGN_OR_RETURN(const int64_t count, DecodeCount(json, "count", 1));
  ASSIGN_OR_RETURN(PodSet pods, DecodePodSet(json["name"] ? json["name"].Text() : "main", count,
                                             json["template"], workload));
  if (const std::optional<int64_t> least = Int32In(json["minCount"]); least > 0 && least <= count) {
    pods.min_count = least;
  }
  // Here the template's annotations do not count.
  const JsonView request = json["topologyRequest"];
  const bool has_slices =
      request["podSetSliceRequiredTopology"] || request["podsetSliceRequiredTopologyConstraints"];
  pods.topology = {request["unconstrained"].Boolean() == true || has_slices ? TopologyMode::kUnconstrained
                                                                            : TopologyMode::kNone};
  if (request["preferred"]) pods.topology = {TopologyMode::kPreferred, request["preferred"].Text()};
  if (request["required"]) pods.topology = {TopologyMode::kRequired, request["required"].Text()};
  NoteFeature(Feature::kTopologySlices, has_slices, workload.features);
  NoteFeature(Feature::kPodSetGroups, request["podSetGroupName"].IsScalar(), workload.features);
  workload.pod_sets.push_back(std::move(pods));
  return Ok();
}

int64_t PodCountIn(JsonView field) {
  return std::clamp<int64_t>(field.Integer().value_or(0), 0, limits::kPodsPerSet);
}

// v1beta2 lists domains column by column, and gives once what they all share.
Status AddSlicedDomains(JsonView slice, std::vector<kueue::Domain>& domains) {
  const auto count = static_cast<size_t>(PodCountIn(slice["domainCount"]));
  if (domains.size() + count > limits::kPodsPerSet) {
    return BadInput("its topologyAssignment has too many domains");
  }
  const std::vector<JsonView> columns = slice["valuesPerLevel"].Elements();
  const JsonView pods = slice["podCounts"];
  for (size_t i = 0; i < count; ++i) {
    kueue::Domain& domain = domains.emplace_back();
    domain.count = PodCountIn(pods["universal"] ? pods["universal"] : pods["individual"].At(i));
    for (const JsonView column : columns) {
      const JsonView each = column["individual"];
      if (!column["universal"] && !each["roots"].At(i)) {
        return BadInput("its topologyAssignment lacks a value");
      }
      domain.values.push_back(each
                                  ? each["prefix"].Text() + each["roots"].At(i).Text() + each["suffix"].Text()
                                  : column["universal"].Text());
    }
    if (i > 0 && domain.values == domains[domains.size() - 2].values) {
      return BadInput("its topologyAssignment repeats a domain");
    }
  }
  return Ok();
}

Result<kueue::PodSetAssignment> DecodeAssignment(JsonView json, const std::vector<PodSet>& pod_sets) {
  kueue::PodSetAssignment given{json["name"] ? json["name"].Text() : "main", PodCountIn(json["count"])};
  const auto pods = std::ranges::find(pod_sets, given.name, &PodSet::name);
  if (pods == pod_sets.end()) return BadInput("its admission names a pod set that it does not have");
  if (!json["count"]) given.count = pods->count;
  ASSIGN_OR_RETURN(const Resources usage, DecodeResources(json["resourceUsage"]));
  for (const auto& [resource, flavor] : json["flavors"].Members()) {
    const int64_t amount = json["resourceUsage"]
                               ? Amount(usage, resource)
                               : Times(Amount(pods->spec->Requests(), resource), given.count);
    given.uses.push_back({std::string(resource), flavor.Text(), amount});
  }
  const JsonView topology = json["topologyAssignment"];
  given.levels = topology["levels"].Texts();
  for (const JsonView domain : topology["domains"].Elements()) {
    given.domains.push_back({domain["values"].Texts(), PodCountIn(domain["count"])});
  }
  for (const JsonView slice : topology["slices"].Elements()) {
    RETURN_IF_ERROR(AddSlicedDomains(slice, given.domains));
  }
  return given;
}

Status DecodeWorkloadStatus(JsonView json, kueue::Workload& workload) {
  const JsonView status = json["status"];
  const auto time_of = [](JsonView condition) { return ParseTime(condition["lastTransitionTime"].String()); };
  const JsonView evicted = TrueCondition(json, "Evicted");
  workload.finished = TrueCondition(json, "Finished").IsObject();
  workload.started = time_of(TrueCondition(json, "Admitted"));
  workload.ended = time_of(TrueCondition(json, "Finished"));
  workload.evicted = evicted.IsObject();
  workload.statements = WorkloadStatements(json);
  workload.awaits_checks = !TrueCondition(json, "Admitted") &&
                           std::ranges::any_of(status["admissionChecks"].Elements(), [](JsonView check) {
                             return check["state"].String() != "Ready";
                           });
  if (Has(std::array{"PodsReadyTimeout", "AdmissionCheck"}, evicted["reason"].String())) {
    workload.requeued = time_of(evicted);
  }
  for (const PodSet& pods : workload.pod_sets) {
    int64_t& finished = workload.finished_pods.emplace_back();
    for (const JsonView each : status["reclaimablePods"].Elements()) {
      if (each["name"].String() == pods.name) finished = PodCountIn(each["count"]);
    }
  }
  NoteFeature(Feature::kNodeReplacement, status["unhealthyNodes"].At(0).IsObject(), workload.features);
  if (!status["admission"]) return Ok();
  workload.reserved = time_of(TrueCondition(json, "QuotaReserved"));
  kueue::Admission& admission =
      workload.admission.emplace(kueue::Admission{status["admission"]["clusterQueue"].Text()});
  for (const JsonView each : status["admission"]["podSetAssignments"].Elements()) {
    ASSIGN_OR_RETURN(admission.pod_sets.emplace_back(), DecodeAssignment(each, workload.pod_sets));
  }
  return Ok();
}

}  // namespace

Status DecodeKueueWorkload(JsonView json, Objects& objects) {
  const JsonView metadata = json["metadata"];
  const JsonView spec = json["spec"];
  kueue::Workload workload;
  ASSIGN_OR_RETURN(workload.meta, DecodeMetadata(metadata, true));
  workload.kind = "Workload";
  workload.created = ParseTime(metadata["creationTimestamp"].String());
  workload.uid = metadata["uid"].Text();
  workload.queue = spec["queueName"].Text();
  workload.priority = Int32In(spec["priority"]);
  workload.priority_class =
      (spec["priorityClassRef"] ? spec["priorityClassRef"]["name"] : spec["priorityClassName"]).Text();
  workload.active = spec["active"].Boolean() != false;
  for (const JsonView each : spec["podSets"].Elements()) {
    RETURN_IF_ERROR(AddWorkloadPodSet(each, workload));
  }
  if (workload.pod_sets.empty()) return BadInput("it has no spec.podSets");
  NoteFeature(Feature::kExecutionTime, spec["maximumExecutionTimeSeconds"].IsScalar(), workload.features);
  NoteFeature(Feature::kElasticJobs, metadata["annotations"]["kueue.x-k8s.io/elastic-job"].Boolean() == true,
              workload.features);
  RETURN_IF_ERROR(DecodeWorkloadStatus(json, workload));
  objects.kueue_workloads.push_back(std::move(workload));
  return Ok();
}

}  // namespace gpuplan
