#include "formats/objects/decode.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "formats/objects/autoscalers.h"
#include "formats/objects/dra.h"
#include "formats/objects/fields.h"
#include "formats/objects/jobs.h"
#include "formats/objects/kueue.h"
#include "formats/objects/pod_spec.h"
#include "formats/objects/scheduling.h"
#include "formats/objects/sharing.h"
#include "formats/objects/statements.h"
#include "formats/snapshot/setup.h"

namespace gpuplan {
namespace {

Status DecodeNode(JsonView json, Objects& objects) {
  Node node{.cordoned = json["spec"]["unschedulable"].Boolean().value_or(false),
            .created = ParseTime(json["metadata"]["creationTimestamp"].String())};
  const JsonView status = json["status"];
  ASSIGN_OR_RETURN(node.meta, DecodeMetadata(json["metadata"], false));
  ASSIGN_OR_RETURN(node.capacity, DecodeResources(status["capacity"]));
  ASSIGN_OR_RETURN(node.allocatable, DecodeResources(status["allocatable"]));
  node.taints = DecodeTaints(json["spec"]["taints"]);
  for (const JsonView condition : status["conditions"].Elements()) {
    if (condition["type"].Text() == "Ready") node.ready = condition["status"].Boolean().value_or(false);
  }
  for (const JsonView address : status["addresses"].Elements()) {
    if (address["type"].Text() == "InternalIP" && node.internal_ip.empty()) {
      node.internal_ip = address["address"].Text();
    }
  }
  ASSIGN_OR_RETURN(node.declared, DecodeRegisteredGpus(json["metadata"]["annotations"]));
  node.mig_placements = DecodeMigPlacements(json["metadata"]["annotations"]);
  objects.nodes.push_back(std::move(node));
  return Ok();
}

// These take most of a GPU's memory when they start, whatever they will need.
bool RunsModelServer(JsonView spec) {
  constexpr auto kServers = std::to_array<std::string_view>(
      {"vllm", "sglang", "text-generation-inference", "tritonserver", "tensorrt-llm", "trtllm", "/nim/",
       "lmdeploy", "huggingfaceserver", "tensorflow/serving", "ai-dynamo", "llm-d"});
  return std::ranges::any_of(spec["containers"].Elements(), [&](JsonView container) {
    const std::string_view image = container["image"].String();
    return std::ranges::any_of(kServers, [&](std::string_view server) { return Contains(image, server); });
  });
}

void DecodeReadiness(JsonView status, Pod& pod) {
  for (const JsonView condition : status["conditions"].Elements()) {
    if (condition["type"].String() != "Ready") continue;
    (condition["status"].Boolean() == true ? pod.ready_since : pod.unready_since) =
        ParseTime(condition["lastTransitionTime"].String());
  }
  pod.has_restarted = std::ranges::any_of(status["containerStatuses"].Elements(),
                                          [](JsonView each) { return each["restartCount"].Integer() > 0; });
}

Status DecodePod(JsonView json, Detail detail, Objects& objects) {
  const JsonView spec = json["spec"];
  const std::string phase = json["status"]["phase"].Text();
  Pod pod{.node = spec["nodeName"].Text(),
          .ip = json["status"]["podIP"].Text(),
          .finished = phase == "Succeeded" || phase == "Failed",
          .has_claims = spec["resourceClaims"].At(0).IsObject(),
          .started = ParseTime(json["status"]["startTime"].String())};
  const std::string_view reason = json["status"]["reason"].String();
  pod.rejected = phase == "Failed" && (reason == "UnexpectedAdmissionError" ||
                                       (reason.starts_with("OutOf") && Contains(reason, "/")));
  ASSIGN_OR_RETURN(pod.meta, DecodeMetadata(json["metadata"], true));
  ASSIGN_OR_RETURN(PodSpec asked,
                   detail == Detail::kScheduling ? DecodePodSpec(json) : DecodeContainers(spec));
  pod.requests = asked.Requests();
  if (detail == Detail::kScheduling) {
    pod.spec = std::make_shared<const PodSpec>(std::move(asked));
    pod.failed = phase == "Failed";
    pod.uid = json["metadata"]["uid"].Text();
    pod.created = ParseTime(json["metadata"]["creationTimestamp"].String());
    pod.scheduled = ParseTime(TrueCondition(json, "PodScheduled")["lastTransitionTime"].String());
    pod.statements = PodStatements(json);
    pod.is_leaving = json["metadata"]["deletionTimestamp"].IsScalar();
    DecodeReadiness(json["status"], pod);

    if (!pod.finished) DecodeKueueController(json, pod.meta, objects);
  }
  // Any extended resource may be a GPU.
  const auto is_extended = [](const auto& entry) { return Contains(entry.first, "/"); };
  if (pod.has_claims || std::ranges::any_of(pod.requests, is_extended)) {
    pod.runs_model_server = RunsModelServer(spec);
    if (detail == Detail::kScheduling) pod.served_model = ServedModelOf(spec);
  }
  if (pod.IsPending()) pod.constraints = DecodeConstraints(spec);
  DecodeSharing(json["metadata"]["annotations"], pod);
  objects.pods.push_back(std::move(pod));
  ShareLastSpec(objects.pods);
  return Ok();
}

Status DecodeQuota(JsonView json, Objects& objects) {
  ResourceQuota quota;
  ASSIGN_OR_RETURN(quota.meta, DecodeMetadata(json["metadata"], true));
  ASSIGN_OR_RETURN(quota.hard, DecodeResources(json["spec"]["hard"]));
  ASSIGN_OR_RETURN(quota.used, DecodeResources(json["status"]["used"]));
  for (const std::string& scope : json["spec"]["scopes"].Texts()) quota.scopes.push_back({scope, "Exists"});
  for (const JsonView each : json["spec"]["scopeSelector"]["matchExpressions"].Elements()) {
    quota.scopes.push_back({each["scopeName"].Text(), each["operator"].Text(), each["values"].Texts()});
  }
  objects.quotas.push_back(std::move(quota));
  return Ok();
}

Status DecodeNamespace(JsonView json, Objects& objects) {
  ASSIGN_OR_RETURN(Metadata meta, DecodeMetadata(json["metadata"], false));
  objects.namespaces.push_back({std::move(meta)});
  return Ok();
}

Status DecodeWorkload(std::string_view kind, JsonView json, Objects& objects) {
  constexpr auto kNeverOwners = std::to_array<std::string_view>(
      {"Secret", "ConfigMap", "Event", "Service", "Endpoints", "EndpointSlice", "Lease", "ServiceAccount"});
  if (Has(kNeverOwners, kind) || !json["metadata"]["name"]) return Ok();
  ASSIGN_OR_RETURN(Metadata meta, DecodeMetadata(json["metadata"], true));
  objects.workloads.push_back({.meta = std::move(meta),
                               .kind = std::string(kind),
                               .is_at_rest = IsAtRest(kind, json),
                               .rollout = DecodeRollout(kind, json["spec"]),
                               .wanted_replicas = Int32In(json["spec"]["replicas"])});
  return Ok();
}

struct KindDecoder {
  std::string_view kind;
  Status (*decode)(JsonView, Objects&);
};

constexpr auto kDecoders = std::to_array<KindDecoder>({

    {"Node", DecodeNode},
    {"Namespace", DecodeNamespace},
    {"HorizontalPodAutoscaler", DecodeAutoscaler},
    {"ScaledObject", DecodeScaledObject},
    {"ResourceQuota", DecodeQuota},
    {"ResourceSlice", DecodeResourceSlice},
    {"ResourceClaim", DecodeResourceClaim},
});

Status DecodeKind(std::string_view kind, JsonView object, Detail detail, Objects& objects) {
  if (kind == "Pod") return DecodePod(object, detail, objects);
  if (detail == Detail::kScheduling) {
    RETURN_IF_ERROR(DecodeForScheduling(kind, object, objects));
  }
  if (IsSchedulingObject(kind, object)) return Ok();
  const auto* decoder = std::ranges::find(kDecoders, kind, &KindDecoder::kind);
  return decoder != kDecoders.end() ? decoder->decode(object, objects)
                                    : DecodeWorkload(kind, object, objects);
}

}  // namespace

std::span<const std::string_view> UnreadKeys(Detail detail) {
  static constexpr auto kKeys = std::to_array<std::string_view>(
      {"template", "volumes", "args", "containerStatuses", "initContainerStatuses", "env", "command",
       "volumeMounts", "livenessProbe", "readinessProbe", "startupProbe", "securityContext", "managedFields",
       "images"});
  constexpr size_t kReadForScheduling = 5;  // The first ones.
  return std::span(kKeys).subspan(detail == Detail::kScheduling ? kReadForScheduling : 0);
}

Status DecodeObject(std::string_view kind, JsonView object, Detail detail, Objects& objects) {
  if (!object.IsObject()) return BadInput("it is not an object");
  if (const Status decoded = DecodeKind(kind, object, detail, objects); !decoded) {
    return InContext(fmt::format("{} \"{}\"", kind, Excerpt(object["metadata"]["name"].Text())), decoded);
  }
  if (detail == Detail::kScheduling) DecodeSetup(kind, object, objects);
  objects.MarkListed(kind);
  objects.newest = std::max(objects.newest, NewestTimestamp(object));
  return Ok();
}

}  // namespace gpuplan
