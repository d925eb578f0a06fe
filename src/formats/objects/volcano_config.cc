// The scheduler's ConfigMap.

#include "base/text.h"
#include "formats/json/reader.h"
#include "formats/objects/fields.h"
#include "formats/objects/volcano.h"

namespace gpuplan {
namespace {

constexpr std::string_view kVolcanoConfKey = "volcano-scheduler.conf";

// Volcano minds case, unlike our flags.
template <typename Enum>
std::optional<Enum> NamedExactly(std::string_view name) {
  const Result<Enum> value = ParseName<Enum>(name);
  return value && NameOf(*value) == name ? std::optional(*value) : std::nullopt;
}

void ReadWeight(JsonView field, int64_t& weight) {
  if (const std::optional<int64_t> given = Int32In(field); given >= 0) weight = given.value_or(0);
}

void ReadPackingWeights(JsonView arguments, const std::string& prefix, Resources& weights) {
  for (const char* resource : {"cpu", "memory"}) ReadWeight(arguments[prefix + resource], weights[resource]);
  for (const std::string_view listed : Split(arguments[prefix + "resources"].String(), ',')) {
    const std::string resource(Trim(listed));
    if (resource.empty()) continue;
    ReadWeight(arguments[fmt::format("{}resources.{}", prefix, resource)], weights[resource] = 1);
  }
}

void ReadPluginArguments(volcano::PluginName name, JsonView arguments, volcano::Config& config) {
  using enum volcano::PluginName;
  if (const double factor = arguments["overcommit-factor"].Number().value_or(0);
      name == kOvercommit && factor >= 1) {
    config.overcommit_factor = factor;
  } else if (name == kNodeOrder) {
    ReadWeight(arguments["leastrequested.weight"], config.least_requested_weight);
    ReadWeight(arguments["mostrequested.weight"], config.most_requested_weight);
    ReadWeight(arguments["balancedresource.weight"], config.balanced_weight);
  } else if (name == kBinpack) {
    ReadWeight(arguments["binpack.weight"], config.binpack_weight);
    ReadPackingWeights(arguments, "binpack.", config.binpack_weights);
  } else if (name == kNetworkTopology) {
    ReadPackingWeights(arguments, "hypernode.binpack.", config.hypernode_weights);
  } else if (name == kCapacity && arguments["ancestorReclaimLevel"].Integer() > 0) {
    config.unmodelled.emplace_back("ancestorReclaimLevel");
  }
}

void ReadPlugin(JsonView json, int64_t tier, volcano::Config& config) {
  const auto name = NamedExactly<volcano::PluginName>(json["name"].Text());
  if (!name) return config.unmodelled.push_back(Excerpt(json["name"].Text()));
  volcano::Plugin plugin{*name, tier};
  for (const auto& [key, value] : json.Members()) {
    const bool is_hierarchy = key == "enableHierarchy";
    if (!key.starts_with("enable") || value.Boolean() != is_hierarchy) continue;
    if (const auto hook = NamedExactly<volcano::Hook>(key)) {
      plugin.off.push_back(*hook);
    } else if (is_hierarchy && name == volcano::PluginName::kCapacity) {
      config.has_hierarchy = true;
    } else {
      config.unmodelled.push_back(fmt::format("{}.{}", NameOf(*name), Excerpt(key)));
    }
  }
  ReadPluginArguments(*name, json["arguments"], config);
  config.plugins.push_back(std::move(plugin));
}

}  // namespace

Status DecodeVolcanoConfigMap(JsonView json, Objects& objects) {
  const JsonView text = json["data"][kVolcanoConfKey];
  if (!text && json["metadata"]["name"].String() != "volcano-scheduler-configmap") return Ok();
  if (!text) return BadInput(fmt::format("it has no {}", kVolcanoConfKey));
  ASSIGN_OR_RETURN(const JsonDocument document, InContext(kVolcanoConfKey, ParseDocument(text.String())));
  const JsonView root = document.Root();
  if (root["actions"].String().empty())
    return BadInput(fmt::format("its {} has no actions", kVolcanoConfKey));
  volcano::Config config;
  for (const std::string_view name : Split(root["actions"].String(), ',')) {
    if (const auto action = NamedExactly<volcano::Action>(Trim(name))) {
      config.actions.push_back(*action);
    } else if (Has(std::array{"gangpreempt", "gangreclaim", "shuffle"}, Trim(name))) {
      config.unmodelled.emplace_back(Trim(name));
    } else {
      return BadInput(fmt::format("Volcano has no action \"{}\"", Excerpt(Trim(name))),
                      Suggest(Trim(name), {"enqueue", "allocate", "backfill", "preempt", "reclaim"}));
    }
  }
  int64_t tier = 0;
  for (const JsonView each : root["tiers"].Elements()) {
    for (const JsonView plugin : each["plugins"].Elements()) ReadPlugin(plugin, tier, config);
    ++tier;
  }
  for (const JsonView each : root["configurations"].Elements()) {
    constexpr const char* kKey = "enableTopologyAwarePreemption";
    if (each["arguments"][kKey].Boolean() == true) config.unmodelled.emplace_back(kKey);
  }
  objects.volcano_configs.push_back(std::move(config));
  return Ok();
}

}  // namespace gpuplan
