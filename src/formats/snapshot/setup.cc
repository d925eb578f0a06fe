#include "formats/snapshot/setup.h"

#include <array>

#include "base/text.h"
#include "model/snapshot.h"

namespace gpuplan {
namespace {

void AddReading(std::string_view section, std::string node, std::string key, std::string value,
                Objects& objects) {
  if (value.empty()) return;
  // Only an image has several values at once.
  std::string name = fmt::format("{}/{}/{}/{}", section, node, key, section == "K8s.image" ? value : "");
  objects.setup.push_back(
      {{.name = std::move(name)}, std::string(section), std::move(node), std::move(key), std::move(value)});
}

void DecodeNodeSetup(JsonView node, Objects& objects) {
  const std::string name = node["metadata"]["name"].Text();
  for (const char* key : {"kubeletVersion", "kernelVersion", "osImage", "containerRuntimeVersion"}) {
    AddReading(aicr::kNodeFactSection, name, key, node["status"]["nodeInfo"][key].Text(), objects);
  }
  // The rest of the id names the machine.
  const std::string id = node["spec"]["providerID"].Text();
  const size_t end = id.find_first_of(":.");
  if (end != std::string::npos) {
    AddReading(aicr::kNodeFactSection, name, "providerID", id.substr(0, end), objects);
  }
}

void DecodeImages(JsonView spec, Objects& objects) {
  for (const char* list : {"initContainers", "containers"}) {
    for (const JsonView container : spec[list].Elements()) {
      std::string_view image = container["image"].String();
      image = image.substr(0, image.find('@'));
      const std::string_view repository = image.substr(0, image.rfind('/') + 1);
      image.remove_prefix(repository.size());
      const std::string_view name = image.substr(0, image.find(':'));
      // Storage plugins have images named "driver" too.
      if (FindStackComponent(name) == nullptr || (name == "driver" && !Contains(repository, "nvidia"))) {
        continue;
      }
      const std::string_view tag = name.size() < image.size() ? image.substr(name.size() + 1) : "latest";
      AddReading("K8s.image", "", std::string(name), std::string(tag), objects);
    }
  }
}

void DecodePolicy(JsonView spec, const std::string& prefix, Objects& objects) {
  for (const auto& [key, value] : spec.Members()) {
    const std::string path = prefix + std::string(key);
    if (value.IsObject()) DecodePolicy(value, path + ".", objects);
    if (IsMainPolicySetting(key)) AddReading("K8s.policy", "", path, ReadingText(value), objects);
  }
}

}  // namespace

std::string ReadingText(JsonView value) {
  std::string text = value.Text();
  return Has(std::array{"TRUE", "True", "FALSE", "False"}, text) ? Lower(text) : text;
}

void DecodeSetup(std::string_view kind, JsonView object, Objects& objects) {
  if (kind == "Node") DecodeNodeSetup(object, objects);
  if (kind == "Pod" && !Has(std::array{"Succeeded", "Failed"}, object["status"]["phase"].String())) {
    DecodeImages(object["spec"], objects);
  }
  if (kind == "ClusterPolicy" && object["apiVersion"].String().starts_with("nvidia.com/")) {
    DecodePolicy(object["spec"], "", objects);
  }
}

void DecodeServerVersion(JsonView version, Objects& objects) {
  AddReading("K8s.server", "", "version", version["gitVersion"].Text(), objects);
}

}  // namespace gpuplan
