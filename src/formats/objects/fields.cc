#include "formats/objects/fields.h"

#include <algorithm>
#include <limits>

#include "base/limits.h"
#include "base/quantity.h"
#include "base/text.h"

namespace gpuplan {

Labels DecodeLabels(JsonView map) {
  Labels labels;
  for (const auto& [key, value] : map.Members()) labels.Add(key, value.Text());
  return labels;
}

Result<Metadata> DecodeMetadata(JsonView metadata, bool namespaced) {
  Metadata meta{.name = metadata["name"].Text(),
                .resource_version = metadata["resourceVersion"].Integer().value_or(0),
                .labels = DecodeLabels(metadata["labels"])};
  if (meta.name.empty()) meta.name = metadata["generateName"].Text();  // A manifest may leave it open.
  if (meta.name.empty()) return BadInput("it has no metadata.name");
  if (namespaced) meta.ns = metadata["namespace"].Text();
  if (namespaced && meta.ns.empty()) meta.ns = "default";
  const JsonView annotations = metadata["annotations"];
  for (const std::string_view key : std::initializer_list<std::string_view>{
           kContactAnnotation, kKeepAnnotation, kMaxScaleAnnotations[0], kMaxScaleAnnotations[1]}) {
    if (const JsonView value = annotations[key]) meta.annotations.Add(key, value.Text());
  }

  for (const JsonView owner : metadata["ownerReferences"].Elements()) {
    if (meta.owner && owner["controller"].Boolean() != true) continue;
    meta.owner = {owner["apiVersion"].Text(), owner["kind"].Text(), owner["name"].Text()};
  }
  return meta;
}

Result<int64_t> DecodeAmount(std::string_view resource, JsonView value) {
  const std::optional<int64_t> amount = ParseQuantity(Trim(value.Text()), IsInMillicores(resource) ? 3 : 0);
  if (!amount || *amount < 0) {
    return BadInput(
        fmt::format("{} is {}, which is not an amount", Excerpt(resource), Excerpt(value.Serialize())));
  }
  return std::min(*amount, limits::kResourceAmount);
}

Result<Resources> DecodeResources(JsonView map) {
  if (map && !map.IsObject()) return BadInput("its resources are not a map");
  Resources resources;
  for (const auto& [name, value] : map.Members()) {
    if (!value) continue;
    ASSIGN_OR_RETURN(const int64_t amount, DecodeAmount(name, value));
    resources.emplace(name, amount);
  }
  return resources;
}

std::optional<int64_t> Int32In(JsonView field) {
  using Int32 = std::numeric_limits<int32_t>;
  const std::optional<int64_t> number = field.Integer();
  return number ? std::optional(std::clamp<int64_t>(*number, Int32::min(), Int32::max())) : number;
}

Result<int64_t> DecodeCount(JsonView map, std::string_view key, int64_t fallback) {
  const int64_t count = map[key] ? Int32In(map[key]).value_or(-1) : fallback;
  if (count < 0) {
    return BadInput(fmt::format("{} is {}, which is not a count", key, Excerpt(map[key].Serialize())));
  }
  return count;
}

JsonView TrueCondition(JsonView object, std::string_view type) {
  for (const JsonView condition : object["status"]["conditions"].Elements()) {
    if (condition["type"].String() == type && condition["status"].Boolean() == true) return condition;
  }
  return {};
}

Status CheckKeys(JsonView map, const std::vector<std::string>& known) {
  if (map && !map.IsObject()) {
    return BadInput("it is not a map", fmt::format("Its keys are: {}.", Join(known, ", ")));
  }
  for (const auto& [key, value] : map.Members()) {
    if (!Has(known, key)) {
      return BadInput(fmt::format("unknown key \"{}\"", Excerpt(key)), Suggest(key, known));
    }
  }
  return Ok();
}

std::optional<Time> NewestTimestamp(JsonView object) {
  // The API server writes every time in UTC, so the newest is also the last in text order.
  std::string_view newest;
  const auto consider = [&](JsonView field) { newest = std::max(newest, field.String()); };
  consider(object["metadata"]["creationTimestamp"]);
  consider(object["status"]["startTime"]);
  consider(object["lastTimestamp"]);
  for (const JsonView condition : object["status"]["conditions"].Elements()) {
    consider(condition["lastHeartbeatTime"]);
    consider(condition["lastTransitionTime"]);
  }
  return ParseTime(newest);
}

}  // namespace gpuplan
