#include "base/quantity.h"
#include "base/text.h"
#include "formats/json/reader.h"
#include "formats/objects/jobs.h"
#include "formats/objects/kueue.h"
#include "formats/objects/pod_spec.h"

namespace gpuplan {
namespace {

Status ReadFairSharing(JsonView json, kueue::Config& config) {
  const JsonView fair = json["fairSharing"];
  const bool is_v1beta1 = json["apiVersion"].String().ends_with("/v1beta1");
  config.fair_sharing = fair["enable"].Boolean().value_or(fair && !is_v1beta1);
  for (const std::string& name : fair["preemptionStrategies"].Texts()) {
    ASSIGN_OR_RETURN(config.share_rules.emplace_back(),
                     InContext("preemptionStrategies", ParseName<kueue::ShareRule>(name)));
  }
  return Ok();
}

Status ReadResourceRules(JsonView resources, kueue::Config& config) {
  config.excluded_prefixes = resources["excludeResourcePrefixes"].Texts();
  config.ignores_undeclared = resources["quotaCheckStrategy"].String() == "IgnoreUndeclared";
  for (const JsonView each : resources["transformations"].Elements()) {
    kueue::Transformation rule{each["input"].Text(), each["strategy"].String() == "Replace",
                               each["multiplyBy"].Text()};
    for (const auto& [name, factor] : each["outputs"].Members()) {
      const std::optional<int64_t> thousandths = ParseQuantity(Trim(factor.Text()), 3);
      if (!thousandths) {
        return BadInput(fmt::format("the output {} of a transformation is not an amount", Excerpt(name)));
      }
      rule.outputs.emplace(name, *thousandths);
    }
    config.transformations.push_back(std::move(rule));
  }
  return Ok();
}

// "registry:5000/kueue/kueue:v0.19.2@sha256:..." gives "v0.19.2".
std::optional<std::string_view> KueueTag(std::string_view image) {
  image = image.substr(0, image.find('@'));
  image.remove_prefix(image.rfind('/') + 1);
  if (image == "kueue" || ConsumePrefix(image, "kueue:")) return image;
  return std::nullopt;
}

}  // namespace

Status DecodeKueueConfig(JsonView json, Objects& objects) {
  kueue::Config config{.manages_every_job = json["manageJobsWithoutQueueName"].Boolean() == true,
                       .managed_namespaces = DecodeSelector(json["managedJobsNamespaceSelector"])};
  RETURN_IF_ERROR(ReadFairSharing(json, config));
  RETURN_IF_ERROR(ReadResourceRules(json["resources"], config));
  for (const auto& [name, value] : json["featureGates"].Members()) {
    config.gates.push_back(fmt::format("{}={}", name, value.Boolean() == true));
  }
  NoteFeature(Feature::kBlockedAdmission, json["waitForPodsReady"]["blockAdmission"].Boolean() == true,
              config.features);
  objects.kueue_configs.push_back(std::move(config));
  return Ok();
}

Status DecodeKueueConfigMap(JsonView json, Objects& objects) {
  const std::string_view text = json["data"]["controller_manager_config.yaml"].String();
  if (!Contains(text, "config.kueue.x-k8s.io") &&
      json["metadata"]["name"].String() != "kueue-manager-config") {
    return Ok();
  }
  ASSIGN_OR_RETURN(const JsonDocument config,
                   InContext("controller_manager_config.yaml", ParseDocument(text)));
  if (!config.Root().IsObject()) return BadInput("it has no controller_manager_config.yaml");
  return DecodeKueueConfig(config.Root(), objects);
}

void DecodeKueueController(JsonView pod, const Metadata& meta, Objects& objects) {
  for (const JsonView container : pod["spec"]["containers"].Elements()) {
    const std::optional<std::string_view> tag = KueueTag(container["image"].String());
    if (!tag) continue;
    kueue::Controller controller{{meta.ns, meta.name}, std::string(*tag)};
    for (const JsonView argument : container["args"].Elements()) {
      std::string_view gates = argument.String();
      if (!ConsumePrefix(gates, "--feature-gates=")) continue;
      for (const std::string_view gate : Split(gates, ',')) controller.gates.emplace_back(Trim(gate));
    }
    objects.kueue_controllers.push_back(std::move(controller));
  }
}

}  // namespace gpuplan
