#include "sources/kubernetes/exec_plugin.h"

#include "base/text.h"
#include "formats/json/json.h"
#include "formats/json/reader.h"
#include "formats/text/encodings.h"
#include "sources/system.h"

namespace gpuplan {
namespace {

constexpr std::string_view kExecV1 = "client.authentication.k8s.io/v1";
constexpr std::string_view kExecV1Beta1 = "client.authentication.k8s.io/v1beta1";

Json ToJson(JsonView view) {
  if (view.IsArray()) return Json::ArrayOf(view.Elements(), ToJson);
  if (!view.IsObject()) return view ? Json(view.Text()) : Json();
  Json::Object members;
  for (const auto& [key, value] : view.Members()) members.emplace_back(key, ToJson(value));
  return members;
}

Json ClusterInfo(const KubeCluster& cluster, const std::string& ca_pem) {
  Json::Object info = {{"server", cluster.server}};
  if (!cluster.tls_server_name.empty()) info.emplace_back("tls-server-name", cluster.tls_server_name);
  if (cluster.insecure_skip_tls_verify) info.emplace_back("insecure-skip-tls-verify", true);
  if (!ca_pem.empty()) info.emplace_back("certificate-authority-data", EncodeBase64(ca_pem));
  if (!cluster.proxy_url.empty()) info.emplace_back("proxy-url", cluster.proxy_url);
  if (cluster.disable_compression) info.emplace_back("disable-compression", true);
  info.emplace_back("config", ToJson(cluster.exec_extension.Root()));
  return info;
}

Result<bool> RunsInteractively(const ExecPlugin& plugin, bool may_prompt) {
  const std::string& mode = plugin.interactive_mode;
  if (mode.empty() && plugin.api_version == kExecV1) {
    return BadInput("interactiveMode is not set",
                    "Set it to Never, IfAvailable or Always in the kubeconfig.");
  }
  if (mode == "Always" && !may_prompt) {
    return Unavailable("it needs a terminal, and standard input is not one", "Run gpuplan from a terminal.");
  }
  return may_prompt && mode != "Never";
}

// The output is a secret, so no error quotes it.
Result<Credential> DecodeExecCredential(const std::string& output, const ExecPlugin& plugin) {
  const JsonDocument document = ParseDocument(output).value_or(JsonDocument());
  const JsonView status = document.Root()["status"];
  const auto refuse = [&](std::string_view what) {
    return Unavailable(fmt::format("{} printed {}", plugin.command, what),
                       "Check that `kubectl version` works with this context.");
  };
  if (!status.IsObject()) return refuse("no ExecCredential");
  if (document.Root()["apiVersion"].Text() != plugin.api_version) {
    return refuse("another apiVersion than " + plugin.api_version);
  }
  Credential credential{.token = status["token"].Text(),
                        .certificate_pem = status["clientCertificateData"].Text(),
                        .key_pem = status["clientKeyData"].Text(),
                        .expires = ParseTime(status["expirationTimestamp"].Text())};
  if (credential.certificate_pem.empty() != credential.key_pem.empty()) {
    return refuse("only one of a certificate and its key");
  }
  if (credential.token.empty() && credential.key_pem.empty()) {
    return refuse("neither a token nor a certificate");
  }
  return credential;
}

}  // namespace

Result<Credential> RunExecPlugin(const ExecPlugin& plugin, const KubeCluster& cluster,
                                 const std::string& ca_pem, Duration timeout, bool may_prompt) {
  if (plugin.api_version != kExecV1 && plugin.api_version != kExecV1Beta1) {
    return BadInput(fmt::format("the apiVersion \"{}\" is not supported", plugin.api_version),
                    fmt::format("Use {} or {}.", kExecV1, kExecV1Beta1));
  }
  Program program{
      .argv = {plugin.command}, .env = plugin.env, .if_missing = std::string(Trim(plugin.install_hint))};
  Append(program.argv, plugin.args);
  ASSIGN_OR_RETURN(program.interactive, RunsInteractively(plugin, may_prompt));
  Json::Object spec = {{"interactive", program.interactive}};
  if (plugin.provide_cluster_info) spec.emplace_back("cluster", ClusterInfo(cluster, ca_pem));
  const Json info =
      Json::Object{{"kind", "ExecCredential"}, {"apiVersion", plugin.api_version}, {"spec", spec}};
  program.env.push_back("KUBERNETES_EXEC_INFO=" + ToJsonText(info, 0));
  ASSIGN_OR_RETURN(const std::string output, RunProgram(program, timeout));
  return DecodeExecCredential(output, plugin);
}

}  // namespace gpuplan
