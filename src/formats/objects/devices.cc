#include "formats/objects/devices.h"

#include "base/text.h"
#include "formats/objects/fields.h"

namespace gpuplan {
namespace {

std::optional<std::string> Literal(std::string_view text) {
  if (text == "true" || text == "false" || ParseInteger(text)) return std::string(text);
  if (!ConsumePrefix(text, "'") || !ConsumeSuffix(text, "'") || Contains(text, "'")) return std::nullopt;
  return std::string(text);
}

// device.driver, device.attributes['DOMAIN'].NAME or device.attributes['DOMAIN']['NAME'].
std::optional<std::string> AttributeKey(std::string_view text) {
  if (text == "device.driver") return "driver";
  if (!ConsumePrefix(text, "device.attributes['")) return std::nullopt;
  ConsumeSuffix(text, "']");
  std::string key = ReplaceAll(ReplaceAll(text, "'].", "/"), "']['", "/");
  return key.find_first_of("'()[] ") == std::string::npos ? std::optional(key) : std::nullopt;
}

// Only tests of equality, joined by &&, are understood. Leaving others out can only let more devices through.
void AddExpression(std::string_view cel, DeviceSelector& selector) {
  if (cel.find_first_of("|?\\") != std::string_view::npos || Contains(cel, "!(")) {
    selector.has_other_tests = true;
    return;
  }
  const std::string text = ReplaceAll(ReplaceAll(ReplaceAll(cel, "\"", "'"), "\n", " "), "&&", "\n");
  for (const std::string_view test : Split(text, '\n')) {
    const size_t at = std::min(test.find("=="), test.find("!="));
    const auto key = at != std::string_view::npos ? AttributeKey(Trim(test.substr(0, at))) : std::nullopt;
    const auto value = key ? Literal(Trim(test.substr(at + 2))) : std::nullopt;
    if (key && value) selector.requirements.push_back({*key, test[at] == '=' ? "In" : "NotIn", {*value}});
    selector.has_other_tests |= !value;
  }
}

DeviceSelector DecodeDeviceSelector(JsonView selectors) {
  DeviceSelector selector;
  for (const JsonView each : selectors.Elements()) {
    AddExpression(each["cel"]["expression"].String(), selector);
  }
  return selector;
}

std::vector<DeviceRequest> DecodeDeviceRequests(JsonView devices) {
  std::vector<DeviceRequest> requests;
  for (const JsonView each : devices["requests"].Elements()) {
    const JsonView first = each["firstAvailable"].At(0);
    const JsonView asked =
        each["exactly"] ? each["exactly"] : (first ? first : each);  // v1beta1 has no wrapper.
    if (asked["adminAccess"].Boolean() == true) continue;
    DeviceRequest request{asked["deviceClassName"].Text(), Int32In(asked["count"]).value_or(1),
                          DecodeDeviceSelector(asked["selectors"])};
    if (asked["allocationMode"].String() == "All") request.count.reset();
    request.selector.has_other_tests |= first || devices["constraints"].At(0) || asked["capacity"];
    requests.push_back(std::move(request));
  }
  return requests;
}

}  // namespace

Status DecodeDeviceClass(JsonView json, Objects& objects) {
  ASSIGN_OR_RETURN(Metadata meta, DecodeMetadata(json["metadata"], false));
  objects.device_classes.push_back({std::move(meta), DecodeDeviceSelector(json["spec"]["selectors"])});
  return Ok();
}

Status DecodeDeviceSlice(JsonView json, Objects& objects) {
  const JsonView spec = json["spec"];
  DeviceSlice slice{.node = spec["nodeName"].Text(),
                    .driver = spec["driver"].Text(),
                    .pool = spec["pool"]["name"].Text(),
                    .generation = spec["pool"]["generation"].Integer().value_or(0),
                    .overlaps = !spec["nodeName"]};
  ASSIGN_OR_RETURN(slice.meta, DecodeMetadata(json["metadata"], false));
  for (const JsonView each : spec["devices"].Elements()) {
    const JsonView device = each["basic"] ? each["basic"] : each;
    OfferedDevice offered{each["name"].Text(), {{"driver", slice.driver}}};
    for (const auto& [name, typed] : device["attributes"].Members()) {
      for (const auto& [type, value] : typed.Members()) {
        offered.attributes.Add(
            Contains(name, "/") ? std::string(name) : fmt::format("{}/{}", slice.driver, name), value.Text());
      }
    }
    slice.overlaps |=
        device["consumesCounters"].At(0) || device["allowMultipleAllocations"].Boolean() == true;
    slice.devices.push_back(std::move(offered));
  }
  objects.device_slices.push_back(std::move(slice));
  return Ok();
}

Status DecodeDeviceClaim(JsonView json, Objects& objects) {
  DeviceClaim claim{.requests = DecodeDeviceRequests(json["spec"]["devices"])};
  ASSIGN_OR_RETURN(claim.meta, DecodeMetadata(json["metadata"], true));
  for (const JsonView result : json["status"]["allocation"]["devices"]["results"].Elements()) {
    if (result["adminAccess"].Boolean() == true) continue;
    claim.allocated.push_back({result["driver"].Text(), result["pool"].Text(), result["device"].Text()});
  }
  for (const JsonView user : json["status"]["reservedFor"].Elements()) {
    claim.pods.push_back(user["name"].Text());
  }
  objects.device_claims.push_back(std::move(claim));
  return Ok();
}

Status DecodeClaimTemplate(JsonView json, Objects& objects) {
  ASSIGN_OR_RETURN(Metadata meta, DecodeMetadata(json["metadata"], true));
  objects.claim_templates.push_back({std::move(meta), DecodeDeviceRequests(json["spec"]["spec"]["devices"])});
  return Ok();
}

}  // namespace gpuplan
