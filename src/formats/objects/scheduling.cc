#include "formats/objects/scheduling.h"

#include "base/text.h"
#include "formats/objects/alert_rules.h"
#include "formats/objects/devices.h"
#include "formats/objects/fields.h"
#include "formats/objects/jobs.h"
#include "formats/objects/kueue.h"
#include "formats/objects/pod_spec.h"
#include "formats/objects/statements.h"
#include "formats/objects/volcano.h"

namespace gpuplan {
namespace {

Status DecodePriorityClass(JsonView json, Objects& objects) {
  ASSIGN_OR_RETURN(Metadata meta, DecodeMetadata(json["metadata"], false));
  objects.priority_classes.push_back({std::move(meta), Int32In(json["value"]).value_or(0),
                                      json["globalDefault"].Boolean() == true,
                                      json["preemptionPolicy"].String() == "Never"});
  return Ok();
}

// The API server takes a missing default from the maximum, and a missing default request from the default
// or else the minimum.
Status DecodeLimitRange(JsonView json, Objects& objects) {
  LimitRange range;
  ASSIGN_OR_RETURN(range.meta, DecodeMetadata(json["metadata"], true));
  for (const JsonView limit : json["spec"]["limits"].Elements()) {
    const std::string_view type = limit["type"].String();
    if (type == "Pod") {
      ASSIGN_OR_RETURN(range.most_in_pod, DecodeResources(limit["max"]));
    }
    if (type != "Container") continue;
    ASSIGN_OR_RETURN(range.least, DecodeResources(limit["min"]));
    ASSIGN_OR_RETURN(range.most, DecodeResources(limit["max"]));
    for (const std::string_view key : {"defaultRequest", "default", "max", "min"}) {
      ASSIGN_OR_RETURN(const Resources amounts, DecodeResources(limit[key]));
      range.defaults.requests.insert(amounts.begin(), amounts.end());
      if (key == "default" || key == "max") range.defaults.limits.insert(amounts.begin(), amounts.end());
    }
  }
  objects.limit_ranges.push_back(std::move(range));
  return Ok();
}

Status DecodeRuntimeClass(JsonView json, Objects& objects) {
  RuntimeClass runtime{.nodes = DecodeConstraints(json["scheduling"])};
  ASSIGN_OR_RETURN(runtime.meta, DecodeMetadata(json["metadata"], false));
  ASSIGN_OR_RETURN(runtime.overhead, DecodeResources(json["overhead"]["podFixed"]));
  objects.runtime_classes.push_back(std::move(runtime));
  return Ok();
}

Result<NumaZone> DecodeNumaZone(JsonView json) {
  NumaZone zone;
  for (const JsonView each : json["resources"].Elements()) {
    const std::string name = each["name"].Text();
    ASSIGN_OR_RETURN(zone.allocatable[name], DecodeAmount(name, each["allocatable"]));
    ASSIGN_OR_RETURN(zone.available[name], DecodeAmount(name, each["available"]));
  }
  return zone;
}

Status DecodeNumaTopology(JsonView json, Objects& objects) {
  NumaTopology numa;
  ASSIGN_OR_RETURN(numa.meta, DecodeMetadata(json["metadata"], false));
  // Older exporters give both settings in one word, such as SingleNUMANodePodLevel.
  const std::string_view word = json["topologyPolicies"].At(0).String();
  if (word.starts_with("Restricted")) numa.policy = NumaPolicy::kRestricted;
  if (word.starts_with("SingleNUMANode")) numa.policy = NumaPolicy::kSingleNode;
  numa.pod_scope = word.ends_with("PodLevel");
  for (const JsonView each : json["attributes"].Elements()) {
    if (each["name"].String() == "topologyManagerScope") numa.pod_scope = each["value"].String() == "pod";
    if (each["name"].String() != "topologyManagerPolicy") continue;
    ASSIGN_OR_RETURN(numa.policy,
                     InContext("topologyManagerPolicy", ParseName<NumaPolicy>(each["value"].Text())));
  }
  for (const JsonView zone : json["zones"].Elements()) {
    if (zone["type"].String() != "Node") continue;
    ASSIGN_OR_RETURN(numa.zones.emplace_back(), DecodeNumaZone(zone));
  }
  objects.numa.push_back(std::move(numa));
  return Ok();
}

// Its start-up taints are left out, since they go once the node is ready.
Status DecodeNodePool(JsonView json, Objects& objects) {
  const JsonView spec = json["spec"];
  const JsonView node = spec["template"];
  const auto is_unready = [](JsonView each) {
    return each["type"].String() == "Ready" && each["status"].Boolean() == false;
  };
  NodePool pool{.labels = DecodeLabels(node["metadata"]["labels"]),
                .taints = DecodeTaints(node["spec"]["taints"]),
                .requirements = DecodeRequirements(node["spec"]["requirements"]),
                .weight = Int32In(spec["weight"]).value_or(0),
                .grows = !spec["replicas"] &&
                         std::ranges::none_of(json["status"]["conditions"].Elements(), is_unready)};
  ASSIGN_OR_RETURN(pool.meta, DecodeMetadata(json["metadata"], false));
  ASSIGN_OR_RETURN(pool.limits, DecodeResources(spec["limits"]));
  ASSIGN_OR_RETURN(pool.used, DecodeResources(json["status"]["resources"]));
  for (Labels* labels : {&pool.members, &pool.labels}) labels->Add(kNodePoolLabel, pool.meta.name);
  objects.node_pools.push_back(std::move(pool));
  return Ok();
}

Status DecodeNodeClaim(JsonView json, Objects& objects) {
  NodeClaim claim{.node = json["status"]["nodeName"].Text(),
                  .taints = DecodeTaints(json["spec"]["taints"]),
                  .initialized = TrueCondition(json, "Initialized").IsObject(),
                  .leaving = json["metadata"]["deletionTimestamp"].IsScalar(),
                  .statements = NodeClaimStatements(json)};
  ASSIGN_OR_RETURN(claim.meta, DecodeMetadata(json["metadata"], false));
  ASSIGN_OR_RETURN(claim.capacity, DecodeResources(json["status"]["capacity"]));
  ASSIGN_OR_RETURN(claim.allocatable, DecodeResources(json["status"]["allocatable"]));
  objects.node_claims.push_back(std::move(claim));
  return Ok();
}

Status DecodeVolumeClaim(JsonView json, Objects& objects) {
  ASSIGN_OR_RETURN(Metadata meta, DecodeMetadata(json["metadata"], true));
  objects.volume_claims.push_back({std::move(meta), json["spec"]["volumeName"].Text()});
  return Ok();
}

// An old one tells its zones in a label, with "__" between them.
Status DecodeVolume(JsonView json, Objects& objects) {
  Volume volume;
  ASSIGN_OR_RETURN(volume.meta, DecodeMetadata(json["metadata"], false));
  for (const JsonView term : json["spec"]["nodeAffinity"]["required"]["nodeSelectorTerms"].Elements()) {
    volume.nodes.affinity.push_back(DecodeRequirements(term["matchExpressions"]));
  }
  constexpr const char* kZone = "topology.kubernetes.io/zone";
  const std::string zones = ReplaceAll(volume.meta.labels[kZone], "__", " ");
  if (const auto names = Split(zones, ' '); !names.empty() && volume.nodes.affinity.empty()) {
    volume.nodes.affinity = {{{kZone, "In", {names.begin(), names.end()}}}};
  }
  objects.volumes.push_back(std::move(volume));
  return Ok();
}

Status DecodePrometheusRule(JsonView json, Objects& objects) {
  Append(objects.alert_rules, DecodeAlertRules(json["spec"]["groups"]));
  return Ok();
}

bool IsDeviceJob(const Job& job) {
  const auto asks_for_devices = [](const PodSet& pods) {
    return std::ranges::any_of(pods.spec->Requests(),
                               [](const auto& entry) { return Contains(entry.first, "/"); });
  };
  return Contains(job.kind, "Job") && std::ranges::any_of(job.pod_sets, asks_for_devices);
}

// One that cannot be read as a job still owns its pods.
void DecodeController(std::string_view kind, JsonView object, Objects& objects) {
  const Result<Job> job = DecodeJob(kind, object);
  if (!job) return;
  if (IsDeviceJob(*job)) objects.job_runs.push_back(*job);
  if (IsVolcanoJob(kind, object)) return objects.jobs.push_back(*job);
  if (object["metadata"]["labels"][kQueueLabel]) objects.jobs.push_back(*job);
  if (std::optional<ShortJob> lacking = ShortOfPods(*job, object)) {
    objects.short_jobs.push_back(*std::move(lacking));
  }
}

struct SchedulingKind {
  std::string_view kind;
  std::string_view group;
  Status (*decode)(JsonView, Objects&);
};

constexpr auto kSchedulingKinds = std::to_array<SchedulingKind>({
    {"ClusterQueue", "kueue.x-k8s.io", DecodeClusterQueue},
    {"Cohort", "kueue.x-k8s.io", DecodeCohort},
    {"LocalQueue", "kueue.x-k8s.io", DecodeLocalQueue},
    {"ResourceFlavor", "kueue.x-k8s.io", DecodeResourceFlavor},
    {"Topology", "kueue.x-k8s.io", DecodeKueueTopology},
    {"WorkloadPriorityClass", "kueue.x-k8s.io", DecodeWorkloadPriorityClass},
    {"Workload", "kueue.x-k8s.io", DecodeKueueWorkload},
    {"Configuration", "config.kueue.x-k8s.io", DecodeKueueConfig},
    {"Queue", "scheduling.volcano.sh", DecodeVolcanoQueue},
    {"PodGroup", "scheduling.volcano.sh", DecodePodGroup},
    {"HyperNode", "topology.volcano.sh", DecodeHyperNode},
    {"PriorityClass", "scheduling.k8s.io", DecodePriorityClass},
    {"LimitRange", "v1", DecodeLimitRange},
    {"RuntimeClass", "node.k8s.io", DecodeRuntimeClass},
    {"DeviceClass", "resource.k8s.io", DecodeDeviceClass},
    {"ResourceClaimTemplate", "resource.k8s.io", DecodeClaimTemplate},
    {"NodeResourceTopology", "topology.node.k8s.io", DecodeNumaTopology},
    {"NodePool", "karpenter.sh", DecodeNodePool},
    {"NodeClaim", "karpenter.sh", DecodeNodeClaim},
    {"PersistentVolumeClaim", "v1", DecodeVolumeClaim},
    {"PersistentVolume", "v1", DecodeVolume},
    {"PrometheusRule", "monitoring.coreos.com", DecodePrometheusRule},
});

// The items of the API server's own lists do not state their version.
const SchedulingKind* FindSchedulingKind(std::string_view kind, JsonView object) {
  const auto* found = std::ranges::find(kSchedulingKinds, kind, &SchedulingKind::kind);
  const std::string_view version = object["apiVersion"].String();
  return found != kSchedulingKinds.end() &&
                 (version.empty() || version.substr(0, version.find('/')) == found->group)
             ? found
             : nullptr;
}

}  // namespace

bool IsSchedulingObject(std::string_view kind, JsonView object) {
  return FindSchedulingKind(kind, object) != nullptr;
}

Status DecodeForScheduling(std::string_view kind, JsonView object, Objects& objects) {
  if (const SchedulingKind* known = FindSchedulingKind(kind, object)) return known->decode(object, objects);
  if (kind == "ConfigMap") {
    RETURN_IF_ERROR(DecodeVolcanoConfigMap(object, objects));
    return DecodeKueueConfigMap(object, objects);
  }
  if (kind == "ResourceSlice") return DecodeDeviceSlice(object, objects);
  if (kind == "ResourceClaim") return DecodeDeviceClaim(object, objects);
  if (kind == "Event") return DecodeEvent(object, objects);
  if (kind != "Pod" && IsJobKind(kind) && object["spec"]) DecodeController(kind, object, objects);
  return Ok();
}

}  // namespace gpuplan
