#include "formats/objects/decode.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "formats/objects/dra.h"
#include "formats/objects/fields.h"
#include "formats/objects/sharing.h"

namespace gpuplan {
namespace {

std::optional<int64_t> ReplicaCount(JsonView field) {
  const std::optional<int64_t> count = field.Integer();
  return count ? std::optional(std::clamp<int64_t>(*count, 0, std::numeric_limits<int32_t>::max())) : count;
}

Status DecodeNode(JsonView json, Objects& objects) {
  Node node{.cordoned = json["spec"]["unschedulable"].Boolean().value_or(false),
            .created = ParseTime(json["metadata"]["creationTimestamp"].String())};
  const JsonView status = json["status"];
  ASSIGN_OR_RETURN(node.meta, DecodeMetadata(json["metadata"], false));
  ASSIGN_OR_RETURN(node.capacity, DecodeResources(status["capacity"]));
  ASSIGN_OR_RETURN(node.allocatable, DecodeResources(status["allocatable"]));
  for (const JsonView taint : json["spec"]["taints"].Elements()) {
    node.taints.push_back({taint["key"].Text(), taint["value"].Text(), taint["effect"].Text()});
  }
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

Status DecodePod(JsonView json, Objects& objects) {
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
  if (!spec["containers"].IsArray()) return BadInput("it has no list of spec.containers");
  ASSIGN_OR_RETURN(pod.requests, EffectiveRequests(spec));
  // Any extended resource may be a GPU.
  const auto is_extended = [](const auto& entry) { return Contains(entry.first, "/"); };
  if (pod.has_claims || std::ranges::any_of(pod.requests, is_extended)) {
    pod.runs_model_server = RunsModelServer(spec);
  }
  if (pod.IsPending()) pod.constraints = DecodeConstraints(spec);
  DecodeSharing(json["metadata"]["annotations"], pod);
  objects.pods.push_back(std::move(pod));
  return Ok();
}

Status DecodeAutoscaler(JsonView json, Objects& objects) {
  const JsonView spec = json["spec"];
  const JsonView target = spec["scaleTargetRef"];
  const std::optional<int64_t> most = ReplicaCount(spec["maxReplicas"]);
  if (!most) return BadInput("it has no spec.maxReplicas");
  Autoscaler autoscaler{.target = {target["apiVersion"].Text(), target["kind"].Text(), target["name"].Text()},
                        .min_replicas = ReplicaCount(spec["minReplicas"]).value_or(1),
                        .max_replicas = *most,
                        .current_replicas = ReplicaCount(json["status"]["currentReplicas"])};
  ASSIGN_OR_RETURN(autoscaler.meta, DecodeMetadata(json["metadata"], true));
  objects.autoscalers.push_back(std::move(autoscaler));
  return Ok();
}

Status DecodeQuota(JsonView json, Objects& objects) {
  ResourceQuota quota;
  ASSIGN_OR_RETURN(quota.meta, DecodeMetadata(json["metadata"], true));
  ASSIGN_OR_RETURN(quota.hard, DecodeResources(json["spec"]["hard"]));
  ASSIGN_OR_RETURN(quota.used, DecodeResources(json["status"]["used"]));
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
  objects.workloads.push_back({std::move(meta), std::string(kind)});
  return Ok();
}

struct KindDecoder {
  std::string_view kind;
  Status (*decode)(JsonView, Objects&);
};

constexpr auto kDecoders = std::to_array<KindDecoder>({
    {"Pod", DecodePod},
    {"Node", DecodeNode},
    {"Namespace", DecodeNamespace},
    {"HorizontalPodAutoscaler", DecodeAutoscaler},
    {"ResourceQuota", DecodeQuota},
    {"ResourceSlice", DecodeResourceSlice},
    {"ResourceClaim", DecodeResourceClaim},
});

}  // namespace

std::span<const std::string_view> UnreadKeys() {
  static constexpr auto kKeys = std::to_array<std::string_view>(
      {"env", "args", "command", "volumes", "volumeMounts", "livenessProbe", "readinessProbe", "startupProbe",
       "securityContext", "containerStatuses", "initContainerStatuses", "managedFields", "images",
       "template"});
  return kKeys;
}

Status DecodeObject(std::string_view kind, JsonView object, Objects& objects) {
  if (!object.IsObject()) return BadInput("it is not an object");
  const auto* decoder = std::ranges::find(kDecoders, kind, &KindDecoder::kind);
  const Status decoded =
      decoder != kDecoders.end() ? decoder->decode(object, objects) : DecodeWorkload(kind, object, objects);
  if (!decoded) {
    return InContext(fmt::format("{} \"{}\"", kind, Excerpt(object["metadata"]["name"].Text())), decoded);
  }
  objects.MarkListed(kind);
  objects.newest = std::max(objects.newest, NewestTimestamp(object));
  return Ok();
}

}  // namespace gpuplan
