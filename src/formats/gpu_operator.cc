#include "formats/gpu_operator.h"

#include "base/text.h"

namespace gpuplan {
namespace {

Json MigDevicesEntry(Json devices, const SlicesByProfile& slices) {
  Json::Object entry = {{"devices", std::move(devices)}, {"mig-enabled", !slices.empty()}};
  if (!slices.empty()) entry.emplace_back("mig-devices", Json::Object(slices.begin(), slices.end()));
  return entry;
}

// Without its last line break, YAML can hold it as a literal block.
std::string EmbeddedYaml(const Json& json) { return std::string(Trim(ToYamlText(json))); }

}  // namespace

Json MigConfigOfGpus(const std::vector<SlicesByProfile>& gpus) {
  Json::Array entries;
  Json::Array alike;
  for (size_t gpu = 0; gpu < gpus.size(); ++gpu) {
    alike.emplace_back(gpu);
    if (gpu + 1 < gpus.size() && gpus[gpu + 1] == gpus[gpu]) continue;
    if (alike.size() == gpus.size()) return MigConfigOfAll(gpus[gpu]);
    entries.push_back(MigDevicesEntry(std::exchange(alike, {}), gpus[gpu]));
  }
  return entries;
}

Json MigConfigOfAll(const SlicesByProfile& slices) { return Json::Array{MigDevicesEntry("all", slices)}; }

std::string MigPartedFile(Json::Object configs) {
  return EmbeddedYaml(Json::Object{{"version", "v1"}, {"mig-configs", std::move(configs)}});
}

std::string TimeSlicingFile(int64_t replicas) {
  Json::Object file = {{"version", "v1"}};
  if (replicas > 1) {
    const Json resource = Json::Object{{"name", "nvidia.com/gpu"}, {"replicas", replicas}};
    const Json::Object slicing = {{"renameByDefault", true},
                                  {"failRequestsGreaterThanOne", true},
                                  {"resources", Json::Array{resource}}};
    file.emplace_back("sharing", Json::Object{{"timeSlicing", slicing}});
  }
  return EmbeddedYaml(file);
}

Json ConfigMapOf(const std::string& ns, const std::string& name, const NameMap<std::string>& files) {
  const Json::Object labels = {{"app.kubernetes.io/managed-by", "gpuplan"}};
  return Json::Object{{"apiVersion", "v1"},
                      {"kind", "ConfigMap"},
                      {"metadata", Json::Object{{"name", name}, {"namespace", ns}, {"labels", labels}}},
                      {"data", Json::Object(files.begin(), files.end())}};
}

}  // namespace gpuplan
