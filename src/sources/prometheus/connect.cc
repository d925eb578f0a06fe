#include "sources/prometheus/connect.h"

#include <array>

#include "base/text.h"
#include "sources/files/file.h"
#include "sources/system.h"

namespace gpuplan {
namespace {

// The environment's keys, else whatever the AWS CLI resolves: a profile, SSO or a role.
Status AddAwsKeys(Credential& credential, Duration timeout) {
  credential.user = Environment("AWS_ACCESS_KEY_ID");
  credential.password = Environment("AWS_SECRET_ACCESS_KEY");
  credential.token = Environment("AWS_SESSION_TOKEN");
  if (!credential.user.empty() && !credential.password.empty()) return Ok();

  constexpr const char* kRemedy =
      "Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or install the AWS CLI and log in.";
  const Program cli{.argv = {"aws", "configure", "export-credentials", "--format", "process"},
                    .if_missing = kRemedy};
  ASSIGN_OR_RETURN(const std::string output, InContext("finding AWS credentials", RunProgram(cli, timeout)));
  const JsonDocument keys = ParseDocument(output).value_or(JsonDocument());
  credential.user = keys.Root()["AccessKeyId"].Text();
  credential.password = keys.Root()["SecretAccessKey"].Text();
  credential.token = keys.Root()["SessionToken"].Text();
  credential.expires = ParseTime(keys.Root()["Expiration"].Text());
  if (credential.user.empty()) return Unavailable("the AWS CLI printed no credentials", kRemedy);
  return Ok();
}

Result<std::string> ReadIfNamed(const std::string& path) {
  return path.empty() ? std::string() : ReadTextFile(path);
}

Result<Credential> StoreCredential(const PrometheusSettings& settings, Duration timeout) {
  Credential credential{
      .token = settings.token, .user = settings.user, .sigv4_region = settings.sigv4_region};
  if (!settings.password_file.empty()) {
    ASSIGN_OR_RETURN(credential.password, ReadSecretFile(settings.password_file));
  }
  ASSIGN_OR_RETURN(credential.certificate_pem, ReadIfNamed(settings.client_certificate));
  ASSIGN_OR_RETURN(credential.key_pem, ReadIfNamed(settings.client_key));
  if (!settings.token_file.empty()) {
    ASSIGN_OR_RETURN(credential.token, ReadSecretFile(settings.token_file));
  }
  if (!settings.token_command.empty()) {
    ASSIGN_OR_RETURN(
        const std::string output,
        InContext("the token command", RunProgram({.argv = {"sh", "-c", settings.token_command}}, timeout)));
    credential.token = Trim(output);
    if (credential.token.empty()) {
      return Unavailable("the token command printed nothing", "Run it by hand to see why.");
    }
  }
  if (!settings.sigv4_region.empty()) {
    RETURN_IF_ERROR(AddAwsKeys(credential, timeout));
  }
  return credential;
}

}  // namespace

Status CheckPrometheusSettings(const PrometheusSettings& settings) {
  const std::array ways = {settings.token, settings.token_file, settings.token_command, settings.user,
                           settings.sigv4_region};
  const auto given = std::ranges::count_if(ways, [](const std::string& way) { return !way.empty(); });
  if (given > 1) {
    return BadInput("several ways to log in to Prometheus are set",
                    "Keep one of the token, its file, its command, the user and SigV4.");
  }
  if (settings.user.empty() != settings.password_file.empty()) {
    return BadInput("basic auth needs a user and a password",
                    "Give both --prometheus-user and --prometheus-password-file.");
  }
  if (settings.client_certificate.empty() != settings.client_key.empty()) {
    return BadInput("mutual TLS needs a certificate and a key",
                    "Give both --prometheus-client-certificate and --prometheus-client-key.");
  }
  for (const std::string& header : settings.headers) {
    if (!Contains(header, ":")) {
      return BadInput("a Prometheus header has no colon", "Write it as 'Name: value'.");
    }
  }
  return settings.NamesAStore() ? InContext("--prometheus", CheckUrl(settings.url)) : Ok();
}

std::vector<std::string> TenantHeaders(const PrometheusSettings& settings) {
  std::vector<std::string> headers = settings.headers;
  if (!settings.tenant.empty()) {
    headers.push_back("X-Scope-OrgID: " + settings.tenant);
    headers.push_back("THANOS-TENANT: " + settings.tenant);
  }
  return headers;
}

Result<PrometheusAddress> AddressOfNamedStore(const PrometheusSettings& settings, Duration timeout) {
  std::string_view url = settings.url;
  for (const std::string_view pasted : {"/", "/query", "/api/v1", "/graph"}) ConsumeSuffix(url, pasted);
  Connection connection{.url = std::string(url),
                        .insecure = settings.insecure_skip_tls_verify,
                        .timeout = timeout,
                        .flag_prefix = "prometheus-"};
  ASSIGN_OR_RETURN(connection.ca_pem, ReadIfNamed(settings.certificate_authority));
  auto endpoint = std::make_shared<Endpoint>(
      connection, [settings, timeout] { return StoreCredential(settings, timeout); });
  return PrometheusAddress{.endpoint = endpoint,
                           .name = endpoint->Url(),
                           .headers = TenantHeaders(settings),
                           .signed_requests = !settings.sigv4_region.empty()};
}

}  // namespace gpuplan
