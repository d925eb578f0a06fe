#include "sources/kubernetes/connect.h"

#include "base/text.h"
#include "formats/text/encodings.h"
#include "sources/files/file.h"
#include "sources/kubernetes/exec_plugin.h"
#include "sources/system.h"

namespace gpuplan {
namespace {

constexpr const char* kFixKubeconfig = "Correct the kubeconfig, or have your provider's tool write it again.";

Result<std::string> ReadPem(const PemReference& pem, std::string_view key) {
  if (!pem.path.empty() && !pem.base64.empty()) {
    return BadInput(fmt::format("both {0} and {0}-data are set", key), kFixKubeconfig);
  }
  if (!pem.path.empty()) return InContext(key, ReadTextFile(pem.path));
  std::optional<std::string> decoded = DecodeBase64(pem.base64);
  if (!decoded) return BadInput(fmt::format("{}-data is not base64", key), kFixKubeconfig);
  return *std::move(decoded);
}

Status CheckUser(const KubeUser& user) {
  if (!user.auth_provider.empty() && user.token.empty()) {
    return BadInput(
        fmt::format("the legacy auth-provider \"{}\" is not supported", user.auth_provider),
        "Switch to an exec plugin, such as kubelogin or gke-gcloud-auth-plugin, or give --token.");
  }
  if (!user.username.empty() && !user.token.empty()) {
    return BadInput("both a token and a username are set", kFixKubeconfig);
  }
  if (user.client_certificate.IsSet() != user.client_key.IsSet()) {
    return BadInput("client-certificate and client-key must be set together", kFixKubeconfig);
  }
  if (user.as.empty() && !(user.as_uid.empty() && user.as_groups.empty() && user.as_extra.empty())) {
    return BadInput("a group, UID or extra is impersonated without a user", "Add --as USER.");
  }
  return Ok();
}

std::vector<std::string> ImpersonationHeaders(const KubeUser& user) {
  std::vector<std::string> headers;
  if (!user.as.empty()) headers.push_back("Impersonate-User: " + user.as);
  if (!user.as_uid.empty()) headers.push_back("Impersonate-Uid: " + user.as_uid);
  for (const std::string& group : user.as_groups) headers.push_back("Impersonate-Group: " + group);
  for (const auto& [key, value] : user.as_extra) {
    headers.push_back(fmt::format("Impersonate-Extra-{}: {}", PercentEncode(key), value));
  }
  return headers;
}

Result<Credential> StaticCredential(const KubeUser& user) {
  Credential credential{.token = user.token, .user = user.username, .password = user.password};
  ASSIGN_OR_RETURN(credential.certificate_pem, ReadPem(user.client_certificate, "client-certificate"));
  ASSIGN_OR_RETURN(credential.key_pem, ReadPem(user.client_key, "client-key"));
  if (user.token_file.empty()) return credential;
  // The file wins over an inline token, which stands in if it cannot be read. Projected tokens rotate.
  const Result<std::string> token = InContext("tokenFile", ReadSecretFile(user.token_file));
  if (!token && user.token.empty()) return Failure(token.error());
  credential.token = token.value_or(user.token);
  credential.expires = Now() + std::chrono::minutes(1);
  return credential;
}

}  // namespace

Result<std::shared_ptr<Endpoint>> ConnectToApiServer(const KubeTarget& target, Duration timeout,
                                                     bool may_prompt) {
  if (target.problem) return Failure(*target.problem);
  const KubeCluster& cluster = target.cluster;
  const KubeUser& user = target.user;
  Connection connection{.url = Contains(cluster.server, "://") ? cluster.server : "https://" + cluster.server,
                        .insecure = cluster.insecure_skip_tls_verify,
                        .tls_server_name = cluster.tls_server_name,
                        .proxy_url = cluster.proxy_url,
                        .compress = !cluster.disable_compression,
                        .headers = ImpersonationHeaders(user),
                        .timeout = timeout};
  RETURN_IF_ERROR(InContext("server", CheckUrl(connection.url)));
  if (Lower(connection.url).starts_with("http://")) {
    // As with kubectl, credentials never travel in the clear.
    return std::make_shared<Endpoint>(std::move(connection), [] { return Result<Credential>(); });
  }
  if (cluster.insecure_skip_tls_verify && cluster.certificate_authority.IsSet()) {
    return BadInput("both a certificate authority and insecure-skip-tls-verify are set", "Keep one of them.");
  }
  RETURN_IF_ERROR(CheckUser(user));
  ASSIGN_OR_RETURN(connection.ca_pem, ReadPem(cluster.certificate_authority, "certificate-authority"));

  CredentialSource credentials = [user] { return StaticCredential(user); };
  const bool has_own = !user.token.empty() || !user.token_file.empty() || !user.username.empty() ||
                       user.client_certificate.IsSet();
  if (user.exec && !has_own) {
    credentials = [plugin = *user.exec, cluster, ca = connection.ca_pem, timeout, may_prompt] {
      return InContext("exec plugin", RunExecPlugin(plugin, cluster, ca, timeout, may_prompt));
    };
  }
  return std::make_shared<Endpoint>(std::move(connection), std::move(credentials));
}

}  // namespace gpuplan
