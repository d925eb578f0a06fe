#include "formats/objects/dra.h"

#include "base/limits.h"
#include "base/quantity.h"
#include "formats/objects/fields.h"

namespace gpuplan {
namespace {

// NVIDIA's other driver, compute-domain.nvidia.com, has channels and daemons for devices.
bool IsGpuDriver(JsonView driver) { return driver.String() == "gpu.nvidia.com"; }

DraDevice DecodeDraDevice(JsonView json) {
  const JsonView device = json["basic"] ? json["basic"] : json;  // v1beta1 nests them.
  const auto attribute = [&](const char* name) { return device["attributes"][name]["string"].Text(); };
  DraDevice decoded{json["name"].Text(), attribute("uuid"), attribute("parentUUID"), attribute("productName"),
                    attribute("profile")};
  if (const std::optional<int64_t> bytes = ParseQuantity(device["capacity"]["memory"]["value"].Text());
      bytes > 0) {
    decoded.memory_mib = static_cast<double>(*bytes) / limits::kMiB;
  }
  return decoded;
}

}  // namespace

Status DecodeResourceSlice(JsonView json, Objects& objects) {
  const JsonView spec = json["spec"];
  if (!IsGpuDriver(spec["driver"])) return Ok();
  ResourceSlice slice{.node = spec["nodeName"].Text(),
                      .pool = spec["pool"]["name"].Text(),
                      .generation = spec["pool"]["generation"].Integer().value_or(0)};
  ASSIGN_OR_RETURN(slice.meta, DecodeMetadata(json["metadata"], false));
  for (const JsonView device : spec["devices"].Elements()) slice.devices.push_back(DecodeDraDevice(device));
  objects.slices.push_back(std::move(slice));
  return Ok();
}

Status DecodeResourceClaim(JsonView json, Objects& objects) {
  ResourceClaim claim;
  ASSIGN_OR_RETURN(claim.meta, DecodeMetadata(json["metadata"], true));
  for (const JsonView result : json["status"]["allocation"]["devices"]["results"].Elements()) {
    // Admin access is for monitoring, and leaves the device free for others.
    if (IsGpuDriver(result["driver"]) && result["adminAccess"].Boolean() != true) {
      claim.devices.push_back({result["pool"].Text(), result["device"].Text()});
    }
  }
  for (const JsonView user : json["status"]["reservedFor"].Elements()) {
    if (user["resource"].String() == "pods") claim.pods.push_back(user["name"].Text());
  }
  if (!claim.devices.empty()) objects.claims.push_back(std::move(claim));
  return Ok();
}

}  // namespace gpuplan
