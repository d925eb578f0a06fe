#include "formats/config/settings_file.h"

#include <array>

#include "base/quantity.h"
#include "base/text.h"
#include "formats/config/workload_rules.h"
#include "formats/json/reader.h"
#include "formats/objects/fields.h"
#include "formats/objects/pod_spec.h"

namespace gpuplan {
namespace {

using Store = PrometheusSettings;
constexpr auto kPrometheusFields = std::to_array<PrometheusField>({
    {"url", "prometheus", &Store::url, "URL", "The store to query, or none; by default it is discovered"},
    {"selector", "prometheus-selector", &Store::selector, "LABEL=VALUE",
     "The cluster's label in a shared store; by default it is inferred"},
    {"token", "prometheus-token", &Store::token, "TOKEN", "Bearer token"},
    {"tokenFile", "prometheus-token-file", &Store::token_file, "PATH", "File with a bearer token"},
    {"tokenCommand", "prometheus-token-command", &Store::token_command, "COMMAND",
     "Shell command that prints a bearer token"},
    {"user", "prometheus-user", &Store::user, "NAME", "User for basic auth"},
    {"passwordFile", "prometheus-password-file", &Store::password_file, "PATH",
     "File with the password for basic auth"},
    {"clientCertificate", "prometheus-client-certificate", &Store::client_certificate, "PATH",
     "Certificate for mutual TLS"},
    {"clientKey", "prometheus-client-key", &Store::client_key, "PATH", "Key for mutual TLS"},
    {"certificateAuthority", "prometheus-certificate-authority", &Store::certificate_authority, "PATH",
     "CA that signed the store's certificate"},
    {"sigv4Region", "prometheus-sigv4-region", &Store::sigv4_region, "REGION",
     "Sign requests for Amazon Managed Prometheus"},
    {"tenant", "prometheus-tenant", &Store::tenant, "ID", "Mimir or Thanos tenant"},
    {"qpsQuery", "qps-query", &Store::qps_query, "PROMQL",
     "Query for requests per second; its series are added up"},
});

Status ReadText(JsonView map, std::string_view key, std::string& text) {
  if (!map[key]) return Ok();
  if (!map[key].IsScalar()) return BadInput(fmt::format("{}: it is not text", key), "Give one value.");
  text = map[key].Text();
  return Ok();
}

Status ReadShare(JsonView map, std::string_view key, double& share) {
  if (!map[key]) return Ok();
  ASSIGN_OR_RETURN(share, InContext(key, ParsePercent(map[key].Text())));
  if (share <= 0 || share > 1) {
    return BadInput(fmt::format("{}: it is out of range", key), "Give more than 0% and at most 100%.");
  }
  return Ok();
}

Status ReadDuration(JsonView map, std::string_view key, Duration& duration) {
  if (!map[key]) return Ok();
  const std::optional<Duration> given = ParseDuration(map[key].Text());
  if (!given || given < std::chrono::minutes(1) || given > std::chrono::days(13)) {
    return BadInput(fmt::format("{}: it is not a duration from 1m to 13d", key), "Write it as 30m or 2h.");
  }
  duration = *given;
  return Ok();
}

Status ReadPrice(JsonView map, Price& price) {
  RETURN_IF_ERROR(CheckKeys(map, {"name", "model", "cluster", "nodeLabels", "perHour"}));
  RETURN_IF_ERROR(ReadText(map, "name", price.name));
  RETURN_IF_ERROR(ReadText(map, "model", price.model));
  RETURN_IF_ERROR(ReadText(map, "cluster", price.cluster));
  if (map["nodeLabels"] && !map["nodeLabels"].IsObject()) {
    return BadInput("nodeLabels: it is not a map", "Write KEY: VALUE under it.");
  }
  price.node_labels = DecodeLabels(map["nodeLabels"]);
  ASSIGN_OR_RETURN(price.per_hour, InContext("perHour", ParsePrice(map["perHour"].Text())));
  return Ok();
}

Status ReadPrices(JsonView root, PriceList& list) {
  RETURN_IF_ERROR(ReadText(root, "currency", list.currency));
  if (list.currency.size() != 3 || !std::ranges::all_of(list.currency, IsLetter)) {
    return BadInput("currency: it is not a code of three letters", "Write USD, EUR or KRW, for example.");
  }
  list.currency = Upper(list.currency);
  if (root["vcpuPerHour"]) {
    ASSIGN_OR_RETURN(list.vcpu_per_hour, InContext("vcpuPerHour", ParsePrice(root["vcpuPerHour"].Text())));
  }
  if (root["prices"] && !root["prices"].IsArray()) {
    return BadInput("prices: it is not a list", "Write `- {model: H100, perHour: 2.5}` under it.");
  }
  for (const JsonView entry : root["prices"].Elements()) {
    const std::string path = fmt::format("prices[{}]", list.prices.size());
    RETURN_IF_ERROR(InContext(path, ReadPrice(entry, list.prices.emplace_back())));
  }
  return Ok();
}

Status ReadTeams(JsonView map, Settings& settings) {
  if (map && !map.IsObject()) return BadInput("teams: it is not a map", "Write each team's name as a key.");
  for (const auto& [name, team] : map.Members()) {
    const std::string path = fmt::format("teams.{}", name);
    RETURN_IF_ERROR(InContext(path, CheckKeys(team, {"contact"})));
    RETURN_IF_ERROR(InContext(path, ReadText(team, "contact", settings.contacts[std::string(name)])));
  }
  return Ok();
}

Status ReadThresholds(JsonView map, Thresholds& thresholds) {
  RETURN_IF_ERROR(CheckKeys(map, {"idleBelow", "idleFor", "longestGap", "utilizationLimit"}));
  RETURN_IF_ERROR(ReadDuration(map, "idleFor", thresholds.idle_for));
  RETURN_IF_ERROR(ReadDuration(map, "longestGap", thresholds.longest_gap));
  RETURN_IF_ERROR(ReadShare(map, "idleBelow", thresholds.idle_below));
  return ReadShare(map, "utilizationLimit", thresholds.utilization_limit);
}

Status ReadStore(JsonView map, const std::string& folder, PrometheusSettings& store) {
  std::vector<std::string> keys = {"headers", "insecureSkipTlsVerify"};
  for (const PrometheusField& field : kPrometheusFields) keys.emplace_back(field.key);
  RETURN_IF_ERROR(CheckKeys(map, keys));
  for (const PrometheusField& field : kPrometheusFields) {
    std::string& text = store.*field.member;
    RETURN_IF_ERROR(ReadText(map, field.key, text));
    if (field.value_name == "PATH" && !text.empty() && !text.starts_with('/')) {
      text = fmt::format("{}/{}", folder, text);
    }
  }
  const JsonView insecure = map["insecureSkipTlsVerify"];
  if (insecure && !insecure.Boolean()) {
    return BadInput("insecureSkipTlsVerify: it is not a boolean", "Write true or false.");
  }
  store.insecure_skip_tls_verify = insecure.Boolean().value_or(false);
  if (map["headers"] && !map["headers"].IsObject()) {
    return BadInput("headers: it is not a map", "Write NAME: VALUE under it.");
  }
  for (const auto& [name, value] : map["headers"].Members()) {
    store.headers.push_back(fmt::format("{}: {}", name, value.Text()));
  }
  return Ok();
}

Status ReadClusters(JsonView map, const std::string& folder, Settings& settings) {
  if (map && !map.IsObject()) {
    return BadInput("clusters: it is not a map", "Write each cluster's name as a key.");
  }
  for (const auto& [name, cluster] : map.Members()) {
    const std::string path = fmt::format("clusters.{}", name);
    RETURN_IF_ERROR(InContext(path, CheckKeys(cluster, {"prometheus"})));
    RETURN_IF_ERROR(InContext(path + ".prometheus", ReadStore(cluster["prometheus"], folder,
                                                              settings.prometheus[std::string(name)])));
  }
  return Ok();
}

Status ReadNodePool(JsonView map, ConfiguredPool& configured) {
  NodePool& pool = configured.pool;
  RETURN_IF_ERROR(CheckKeys(map, {"name", "cluster", "nodeLabels", "maxNodes", "allocatable", "taints"}));
  RETURN_IF_ERROR(ReadText(map, "name", pool.meta.name));
  RETURN_IF_ERROR(ReadText(map, "cluster", configured.cluster));
  if (pool.meta.name.empty() || map["nodeLabels"].Members().empty() || !map["maxNodes"]) {
    return BadInput("it lacks name, nodeLabels or maxNodes",
                    "Write `- {name: h100, nodeLabels: {pool: h100}, maxNodes: 8}`.");
  }
  pool.is_configured = true;
  pool.members = pool.labels = DecodeLabels(map["nodeLabels"]);
  pool.taints = DecodeTaints(map["taints"]);
  ASSIGN_OR_RETURN(pool.limits["nodes"], DecodeCount(map, "maxNodes", 0));
  ASSIGN_OR_RETURN(pool.node_allocatable, InContext("allocatable", DecodeResources(map["allocatable"])));
  return Ok();
}

Status ReadNodePools(JsonView list, std::vector<ConfiguredPool>& pools) {
  if (list && !list.IsArray()) {
    return BadInput("nodePools: it is not a list", "Write `- name: NAME` under it.");
  }
  for (const JsonView entry : list.Elements()) {
    const std::string path = fmt::format("nodePools[{}]", pools.size());
    Status read = InContext(path, ReadNodePool(entry, pools.emplace_back()));
    if (!read && read.error().remedy.empty()) {
      read.error().remedy = "Give amounts from 0 up, such as 8 or 64Gi.";
    }
    RETURN_IF_ERROR(read);
  }
  return Ok();
}

Status ReadMutes(JsonView list, std::vector<Mute>& muted) {
  if (list && !list.IsArray()) return BadInput("it is not a list", "Write `- rule: NAME` under it.");
  for (const JsonView entry : list.Elements()) {
    Mute& mute = muted.emplace_back();
    RETURN_IF_ERROR(CheckKeys(entry, {"rule", "subject"}));
    RETURN_IF_ERROR(ReadText(entry, "rule", mute.rule));
    RETURN_IF_ERROR(ReadText(entry, "subject", mute.subject));
  }
  return Ok();
}

}  // namespace

std::span<const PrometheusField> PrometheusFields() { return kPrometheusFields; }

Result<Settings> ParseSettings(std::string_view text, const std::string& folder) {
  ASSIGN_OR_RETURN(const JsonDocument document, ParseDocument(text));
  const JsonView root = document.Root();
  Settings settings;
  RETURN_IF_ERROR(
      CheckKeys(root, {"teamLabel", "teams", "platformTeam", "timeZone", "currency", "prices", "vcpuPerHour",
                       "thresholds", "clusters", "nodePools", "workloads", "mute"}));
  RETURN_IF_ERROR(ReadTeams(root["teams"], settings));
  RETURN_IF_ERROR(ReadText(root, "platformTeam", settings.platform_team));
  RETURN_IF_ERROR(ReadText(root, "timeZone", settings.time_zone));
  RETURN_IF_ERROR(ReadPrices(root, settings.prices));
  RETURN_IF_ERROR(ReadText(root, "teamLabel", settings.team_label));
  RETURN_IF_ERROR(InContext("thresholds", ReadThresholds(root["thresholds"], settings.thresholds)));
  RETURN_IF_ERROR(ReadClusters(root["clusters"], folder, settings));
  RETURN_IF_ERROR(ReadNodePools(root["nodePools"], settings.node_pools));
  ASSIGN_OR_RETURN(settings.workloads, ReadWorkloadRules(root["workloads"], folder));
  RETURN_IF_ERROR(InContext("mute", ReadMutes(root["mute"], settings.muted)));
  return settings;
}

}  // namespace gpuplan
