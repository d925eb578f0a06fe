#include "formats/objects/fields.h"

#include <algorithm>

#include "base/limits.h"
#include "base/quantity.h"
#include "base/text.h"

namespace gpuplan {
namespace {

void AddResources(Resources& sum, const Resources& more) {
  for (const auto& [name, amount] : more) sum[name] = std::min(sum[name] + amount, limits::kResourceAmount);
}

// The API server fills in a missing request from the limit on Pods, but not in templates or manifests.
Result<Resources> ContainerRequests(JsonView container) {
  ASSIGN_OR_RETURN(Resources requests, DecodeResources(container["resources"]["requests"]));
  ASSIGN_OR_RETURN(Resources limits, DecodeResources(container["resources"]["limits"]));
  requests.merge(limits);
  return requests;
}

}  // namespace

Labels DecodeLabels(JsonView map) {
  Labels labels;
  for (const auto& [key, value] : map.Members()) labels.Add(key, value.Text());
  return labels;
}

Result<Metadata> DecodeMetadata(JsonView metadata, bool namespaced) {
  Metadata meta{.name = metadata["name"].Text(),
                .resource_version = metadata["resourceVersion"].Integer().value_or(0),
                .labels = DecodeLabels(metadata["labels"])};
  if (meta.name.empty()) return BadInput("it has no metadata.name");
  if (namespaced) meta.ns = metadata["namespace"].Text();
  if (namespaced && meta.ns.empty()) meta.ns = "default";
  const JsonView annotations = metadata["annotations"];
  for (const std::string_view key : {kContactAnnotation, kKeepAnnotation}) {
    if (const JsonView value = annotations[key]) meta.annotations.Add(key, value.Text());
  }

  for (const JsonView owner : metadata["ownerReferences"].Elements()) {
    if (meta.owner && owner["controller"].Boolean() != true) continue;
    meta.owner = {owner["apiVersion"].Text(), owner["kind"].Text(), owner["name"].Text()};
  }
  return meta;
}

Result<Resources> DecodeResources(JsonView map) {
  if (map && !map.IsObject()) return BadInput("its resources are not a map");
  Resources resources;
  for (const auto& [name, value] : map.Members()) {
    if (!value) continue;
    const bool is_cpu = name == "cpu" || name.ends_with(".cpu");
    const std::optional<int64_t> amount = ParseQuantity(Trim(value.Text()), is_cpu ? 3 : 0);
    if (!amount || *amount < 0) {
      return BadInput(
          fmt::format("{} is {}, which is not an amount", Excerpt(name), Excerpt(value.Serialize())));
    }
    resources.emplace(name, std::min(*amount, limits::kResourceAmount));
  }
  return resources;
}

Result<Resources> EffectiveRequests(JsonView spec) {
  Resources running;  // The sidecars so far, and in the end the containers too.
  Resources peak;
  const auto raise_peak = [&](const Resources& needed) {
    for (const auto& [name, amount] : needed) peak[name] = std::max(peak[name], amount);
  };
  for (const JsonView container : spec["initContainers"].Elements()) {
    ASSIGN_OR_RETURN(Resources requests, ContainerRequests(container));
    AddResources(requests, running);
    raise_peak(requests);
    if (container["restartPolicy"].Text() == "Always") running = std::move(requests);
  }
  for (const JsonView container : spec["containers"].Elements()) {
    ASSIGN_OR_RETURN(const Resources requests, ContainerRequests(container));
    AddResources(running, requests);
  }
  raise_peak(running);
  ASSIGN_OR_RETURN(const Resources overhead, DecodeResources(spec["overhead"]));
  AddResources(peak, overhead);
  return peak;
}

NodeConstraints DecodeConstraints(JsonView spec) {
  NodeConstraints constraints{.selector = DecodeLabels(spec["nodeSelector"])};
  const JsonView required =
      spec["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"];
  for (const JsonView term : required["nodeSelectorTerms"].Elements()) {
    std::vector<NodeRequirement>& requirements = constraints.affinity.emplace_back();
    for (const char* list : {"matchExpressions", "matchFields"}) {
      for (const JsonView each : term[list].Elements()) {
        requirements.push_back({each["key"].Text(), each["operator"].Text(), each["values"].Texts()});
      }
    }
  }
  for (const JsonView each : spec["tolerations"].Elements()) {
    constraints.tolerations.push_back({each["key"].Text(), each["value"].Text(), each["effect"].Text(),
                                       each["operator"].Text() == "Exists"});
  }
  return constraints;
}

std::optional<Time> NewestTimestamp(JsonView object) {
  // The API server writes every time in UTC, so the newest is also the last in text order.
  std::string_view newest;
  const auto consider = [&](JsonView field) { newest = std::max(newest, field.String()); };
  consider(object["metadata"]["creationTimestamp"]);
  consider(object["status"]["startTime"]);
  for (const JsonView condition : object["status"]["conditions"].Elements()) {
    consider(condition["lastHeartbeatTime"]);
    consider(condition["lastTransitionTime"]);
  }
  return ParseTime(newest);
}

}  // namespace gpuplan
