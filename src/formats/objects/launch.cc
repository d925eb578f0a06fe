#include "formats/objects/launch.h"

#include "base/text.h"
#include "formats/json/reader.h"
#include "formats/objects/autoscalers.h"
#include "formats/objects/fields.h"
#include "formats/objects/jobs.h"

namespace gpuplan {
namespace {

constexpr const char* kLaunchRemedy = "Give one Deployment, StatefulSet or LeaderWorkerSet.";

Status DecodeGroup(JsonView group, Job& replica) {
  ASSIGN_OR_RETURN(const int64_t size, DecodeCount(group, "size", 1));
  const JsonView worker = group["workerTemplate"];
  ASSIGN_OR_RETURN(
      replica.pod_sets.emplace_back(),
      DecodePodSet("leader", 1, group["leaderTemplate"] ? group["leaderTemplate"] : worker, replica));
  if (size > 1) {
    ASSIGN_OR_RETURN(replica.pod_sets.emplace_back(), DecodePodSet("worker", size - 1, worker, replica));
  }
  return Ok();
}

Result<NewService> DecodeNewService(const std::string& kind, JsonView object) {
  const JsonView spec = object["spec"];
  const JsonView group = spec["leaderWorkerTemplate"];
  NewService service{.replica = {.kind = kind}, .rollout = DecodeRollout(kind, spec)};
  ASSIGN_OR_RETURN(service.replicas, DecodeCount(spec, "replicas", 1));
  if (kind == "LeaderWorkerSet") {
    ASSIGN_OR_RETURN(service.replica.meta, DecodeMetadata(object["metadata"], true));
    RETURN_IF_ERROR(DecodeGroup(group, service.replica));
  } else {
    ASSIGN_OR_RETURN(service.replica, DecodeJob(kind, object));
    service.replica.pod_sets.front().count = 1;
  }
  for (const JsonView pod : {spec["template"], group["leaderTemplate"], group["workerTemplate"]}) {
    if (service.model.empty()) service.model = ServedModelOf(pod["spec"]);
  }
  return service;
}

Status TakeLaunchObject(JsonView object, std::vector<NewService>& services, Objects& scalers) {
  for (const JsonView item : (object.IsArray() ? object : object["items"]).Elements()) {
    RETURN_IF_ERROR(TakeLaunchObject(item, services, scalers));
  }
  const std::string kind = object["kind"].Text();
  if (kind == "HorizontalPodAutoscaler") return InContext(kind, DecodeAutoscaler(object, scalers));
  if (kind == "ScaledObject") return InContext(kind, DecodeScaledObject(object, scalers));
  if (Has(std::array{"Deployment", "StatefulSet", "LeaderWorkerSet"}, kind)) {
    ASSIGN_OR_RETURN(services.emplace_back(), InContext(kind, DecodeNewService(kind, object)));
  }
  return Ok();
}

}  // namespace

Result<NewService> ReadNewService(std::string_view text) {
  std::vector<NewService> services;
  Objects scalers;
  const Status read = ReadDocuments(
      text, {.document = [&](JsonView document) { return TakeLaunchObject(document, services, scalers); }});
  if (!read) {
    return BadInput(read.error().message, read.error().remedy.empty() ? kLaunchRemedy : read.error().remedy);
  }
  if (services.size() != 1) {
    return BadInput(fmt::format("it has {} services", services.size()), kLaunchRemedy);
  }
  NewService& service = services.front();
  for (const auto* list : {&scalers.autoscalers, &scalers.scaled_objects}) {
    for (const Autoscaler& autoscaler : *list) {
      if (autoscaler.target.name != service.replica.meta.name) continue;
      service.autoscaler = autoscaler;
      service.is_keda = list == &scalers.scaled_objects;
    }
  }
  return std::move(service);
}

}  // namespace gpuplan
