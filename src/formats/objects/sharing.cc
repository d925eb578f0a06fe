#include "formats/objects/sharing.h"

#include "base/text.h"
#include "formats/json/reader.h"

namespace gpuplan {
namespace {

std::optional<double> Positive(std::optional<double> number) { return number > 0 ? number : std::nullopt; }

// HAMi multiplies memory and cores by its oversubscription factor, which the cores give away.
std::optional<double> RealMemory(std::optional<double> mib, std::optional<double> cores) {
  return mib && cores > 100 ? *mib * 100 / *cores : Positive(mib);
}

// Zero values are left out, so no `index` is 0 and no `health` is unhealthy.
Result<std::vector<DeclaredGpu>> FromJsonRegister(const std::string& text) {
  const JsonDocument document = ParseDocument(text).value_or(JsonDocument());
  if (!document.Root().IsArray()) return BadInput("it is not a JSON array");
  std::vector<DeclaredGpu> gpus;
  for (const JsonView each : document.Root().Elements()) {
    gpus.push_back({each["id"].Text(), ParseIndex(each["index"].Text()).value_or(0), each["type"].Text(),
                    RealMemory(each["devmem"].Number(), each["devcore"].Number()),
                    each["count"].Integer().value_or(1), each["health"].Boolean().value_or(false)});
  }
  return gpus;
}

// HAMi: UUID,splits,MiB,cores,type,numa,healthy[,index,mode]: and Volcano:
// UUID,splits,MiB,type,healthy[,mode]:
Result<std::vector<DeclaredGpu>> FromTextRegister(std::string_view text, bool is_hami) {
  std::vector<DeclaredGpu> gpus;
  for (const std::string_view entry : Split(text, ':')) {
    if (Trim(entry).empty()) continue;
    const std::vector<std::string_view> fields = Split(Trim(entry), ',');
    if (fields.size() < (is_hami ? 7U : 5U)) return BadInput("an entry has too few fields");
    const std::optional<int> index = is_hami && fields.size() > 7 ? ParseIndex(fields[7]) : std::nullopt;
    gpus.push_back({std::string(fields[0]), index.value_or(static_cast<int>(gpus.size())),
                    std::string(fields[is_hami ? 4 : 3]),
                    RealMemory(ParseNumber(fields[2]), is_hami ? ParseNumber(fields[3]) : std::nullopt),
                    ParseInteger(fields[1]).value_or(1), fields[is_hami ? 6 : 4] == "true"});
  }
  return gpus;
}

// UUID,vendor,MiB,cores: for each device, and a semicolon between containers.
void AddGrants(const std::string& text, std::vector<Grant>& grants) {
  const std::string entries = ReplaceAll(text, ";", ":");
  for (const std::string_view entry : Split(entries, ':')) {
    const std::vector<std::string_view> fields = Split(Trim(entry), ',');
    if (fields.size() < 3 || fields[0].empty()) continue;
    const std::string_view uuid = fields[0].substr(0, fields[0].find('['));  // Dynamic MIG appends "[1-0]".
    grants.push_back({.uuid = std::string(uuid), .memory_mib = Positive(ParseNumber(fields[2]))});
  }
}

void DecodeRunai(JsonView annotations, Pod& pod) {
  const Fraction fraction{Positive(annotations["gpu-fraction"].Number()),
                          Positive(annotations["gpu-memory"].Number())};
  if (fraction.share || fraction.memory_mib) pod.fraction = fraction;
  if (const JsonView reserved = annotations["run.ai/reserve_for_gpu_index"]) {
    const std::optional<int> index = ParseIndex(reserved.Text());
    pod.grants.push_back({.uuid = index ? "" : reserved.Text(), .index = index});
  }
  if (const JsonView text = annotations["runai-mig-device"]) {
    const JsonDocument device = ParseDocument(text.Text()).value_or(JsonDocument());
    std::string_view profile = device.Root()["name"].String();
    if (ConsumePrefix(profile, "nvidia.com/mig-")) {
      pod.grants.push_back({.index = ParseIndex(device.Root()["gpuindex"].Text()),
                            .profile = std::string(profile),
                            .start = ParseIndex(device.Root()["position"].Text())});
    }
  }
  if (!pod.fraction && pod.grants.empty() && !pod.meta.ns.ends_with("-reservation")) return;
  // A pod with parts of several GPUs has a label for each.
  for (const auto& [key, value] : pod.meta.labels.Entries()) {
    if (key == "runai-gpu-group" || key.starts_with("runai-gpu-group/")) pod.gpu_groups.emplace_back(value);
  }
}

}  // namespace

Result<std::vector<DeclaredGpu>> DecodeRegisteredGpus(JsonView annotations) {
  std::vector<DeclaredGpu> all;
  for (const auto& [key, value] : annotations.Members()) {
    const bool is_hami = key == "hami.io/node-nvidia-register" || key.starts_with("hami.io/node-register-");
    if (!is_hami && key != "volcano.sh/node-vgpu-register") continue;
    const std::string text(Trim(value.String()));
    ASSIGN_OR_RETURN(
        std::vector<DeclaredGpu> gpus,
        InContext(key, text.starts_with('[') ? FromJsonRegister(text) : FromTextRegister(text, is_hami)));
    if (all.empty()) all = std::move(gpus);  // A second register is a leftover that names the same GPUs.
  }
  return all;
}

std::vector<Grant> DecodeMigPlacements(JsonView annotations) {
  std::vector<Grant> placements;
  const JsonView text = annotations["run.ai/mig.config"];
  if (!text) return placements;
  const JsonDocument config = ParseDocument(text.String()).value_or(JsonDocument());
  for (const JsonView layout : config.Root()["mig-configs"]["selected"].Elements()) {
    for (const std::string& gpu : layout["devices"].Texts()) {
      for (const auto& [start, profile] : layout["mig-devices"].Members()) {
        placements.push_back(
            {.index = ParseIndex(gpu), .profile = profile.Text(), .start = ParseIndex(start)});
      }
    }
  }
  return placements;
}

void DecodeSharing(JsonView annotations, Pod& pod) {
  for (const auto& [key, value] : annotations.Members()) {
    const bool is_hami = key.starts_with("hami.io/") && key.ends_with("-devices-allocated");
    if (is_hami || key == "volcano.sh/vgpu-ids-new") AddGrants(value.Text(), pod.grants);
  }
  DecodeRunai(annotations, pod);
}

}  // namespace gpuplan
