#include "formats/config/kubeconfig.h"

#include "base/text.h"
#include "formats/json/reader.h"

namespace gpuplan {
namespace {

std::string ResolvePath(const std::string& path, const std::string& folder) {
  return path.empty() || path.starts_with('/') ? path : fmt::format("{}/{}", folder, path);
}

PemReference DecodePem(JsonView entry, const std::string& key, const std::string& folder) {
  return {ResolvePath(entry[key].Text(), folder), entry[key + "-data"].Text()};
}

KubeCluster DecodeKubeCluster(JsonView entry, const std::string& folder) {
  KubeCluster cluster{.server = entry["server"].Text(),
                      .certificate_authority = DecodePem(entry, "certificate-authority", folder),
                      .insecure_skip_tls_verify = entry["insecure-skip-tls-verify"].Boolean().value_or(false),
                      .tls_server_name = entry["tls-server-name"].Text(),
                      .proxy_url = entry["proxy-url"].Text(),
                      .disable_compression = entry["disable-compression"].Boolean().value_or(false)};
  for (const JsonView extension : entry["extensions"].Elements()) {
    if (extension["name"].Text() == "client.authentication.k8s.io/exec") {
      cluster.exec_extension = JsonDocument(extension["extension"]);
    }
  }
  return cluster;
}

ExecPlugin DecodeExec(JsonView entry, const std::string& folder) {
  const std::string command = entry["command"].Text();
  ExecPlugin plugin{.command = Contains(command, "/") ? ResolvePath(command, folder) : command,
                    .args = entry["args"].Texts(),
                    .api_version = entry["apiVersion"].Text(),
                    .install_hint = entry["installHint"].Text(),
                    .interactive_mode = entry["interactiveMode"].Text(),
                    .provide_cluster_info = entry["provideClusterInfo"].Boolean().value_or(false)};
  for (const JsonView variable : entry["env"].Elements()) {
    plugin.env.push_back(variable["name"].Text() + "=" + variable["value"].Text());
  }
  return plugin;
}

KubeUser DecodeKubeUser(JsonView entry, const std::string& folder) {
  KubeUser user{.client_certificate = DecodePem(entry, "client-certificate", folder),
                .client_key = DecodePem(entry, "client-key", folder),
                .token = entry["token"].Text(),
                .token_file = ResolvePath(entry["tokenFile"].Text(), folder),
                .username = entry["username"].Text(),
                .password = entry["password"].Text(),
                .as = entry["as"].Text(),
                .as_uid = entry["as-uid"].Text(),
                .as_groups = entry["as-groups"].Texts(),
                .auth_provider = entry["auth-provider"]["name"].Text()};
  for (const auto& [key, values] : entry["as-user-extra"].Members()) {
    for (const std::string& value : values.Texts()) user.as_extra.emplace_back(key, value);
  }
  if (entry["exec"]) user.exec = DecodeExec(entry["exec"], folder);
  return user;
}

KubeContext DecodeKubeContext(JsonView entry, const std::string& /*folder*/) {
  return {entry["cluster"].Text(), entry["user"].Text(), entry["namespace"].Text()};
}

template <typename Entry>
Status DecodeNamed(JsonView root, const std::string& noun, const std::string& folder,
                   Entry (*decode)(JsonView, const std::string&), NameMap<Entry>& entries) {
  const JsonView list = root[noun + "s"];
  if (list && !list.IsArray()) {
    return BadInput(fmt::format("`{}s` is not a list", noun), "Check it with `kubectl config view`.");
  }
  for (const JsonView item : list.Elements()) {
    const std::string name = item["name"].Text();
    if (!entries.try_emplace(name, decode(item[noun], folder)).second) {
      return BadInput(fmt::format("the {} \"{}\" is defined twice", noun, name),
                      "Remove or rename one of them.");
    }
  }
  return Ok();
}

}  // namespace

void Kubeconfig::MergeLater(Kubeconfig later) {
  clusters.merge(later.clusters);
  users.merge(later.users);
  contexts.merge(later.contexts);
  if (current_context.empty()) current_context = std::move(later.current_context);
}

Result<Kubeconfig> ParseKubeconfig(std::string_view text, const std::string& folder) {
  ASSIGN_OR_RETURN(const JsonDocument document, ParseDocument(text));
  const JsonView root = document.Root();
  if (root && (!root.IsObject() || (root["kind"] && root["kind"].Text() != "Config"))) {
    return BadInput("this is not a kubeconfig", "To read a dump of objects, use -f.");
  }
  Kubeconfig config{.current_context = root["current-context"].Text()};
  RETURN_IF_ERROR(DecodeNamed(root, "cluster", folder, DecodeKubeCluster, config.clusters));
  RETURN_IF_ERROR(DecodeNamed(root, "user", folder, DecodeKubeUser, config.users));
  RETURN_IF_ERROR(DecodeNamed(root, "context", folder, DecodeKubeContext, config.contexts));
  return config;
}

}  // namespace gpuplan
