#include "sources/dce/login.h"

#include <filesystem>

#include "base/text.h"
#include "formats/json/reader.h"
#include "sources/files/file.h"
#include "sources/system.h"

namespace gpuplan {
namespace {

// As dce keeps it: without https:// or a last slash, but with http://.
std::string HostKey(std::string_view host) {
  ConsumePrefix(host, "https://");
  ConsumeSuffix(host, "/");
  return std::string(host);
}

Status AddSavedLogin(DceLogin& login) {
  const std::string folder = Environment("XDG_CONFIG_HOME");
  const std::string path = (folder.empty() ? Environment("HOME") + "/.config" : folder) + "/dce/hosts.yml";
  if (std::error_code ignored; !std::filesystem::exists(path, ignored)) return Ok();
  ASSIGN_OR_RETURN(const std::string text, ReadTextFile(path));
  ASSIGN_OR_RETURN(const JsonDocument hosts, InContext(path, ParseDocument(text)));
  const JsonView entry = hosts.Root()[login.host];
  login.connection.insecure |= entry["insecure"].Boolean().value_or(false);
  const std::string type = entry["auth_type"].Text();
  if (type == "basic") {
    login.credential = {.user = entry["basic_user"].Text(), .password = entry["basic_password"].Text()};
  } else if (type == "apikey") {
    const std::string header = entry["api_key_header"].Text();
    login.connection.headers.push_back(
        fmt::format("{}: {}", header.empty() ? "X-API-Key" : header, entry["api_key"].Text()));
  } else {
    login.credential.token = entry["oauth_token"].Text();
  }
  return Ok();
}

}  // namespace

std::string DceLoginRemedy(const std::string& host) {
  return fmt::format("Run `dce auth login --hostname {}`, or set DCE_TOKEN to an access key.",
                     ShellQuote(PublicUrl(host)));
}

Result<DceLogin> FindDceLogin(const DceOptions& options, Duration timeout) {
  const std::string host = HostKey(options.host);
  DceLogin login{host,
                 {.url = Contains(host, "://") ? host : "https://" + host,
                  .insecure = options.insecure_skip_tls_verify,
                  .timeout = timeout,
                  .flag_prefix = "dce-"},
                 {.token = std::string(Trim(Environment("DCE_TOKEN")))}};
  RETURN_IF_ERROR(InContext("--dce", CheckUrl(login.connection.url)));
  if (!options.certificate_authority.empty()) {
    ASSIGN_OR_RETURN(login.connection.ca_pem, ReadTextFile(options.certificate_authority));
  }
  if (!options.token_file.empty()) {
    ASSIGN_OR_RETURN(login.credential.token, ReadSecretFile(options.token_file));
  }
  if (login.credential.token.empty()) {
    RETURN_IF_ERROR(AddSavedLogin(login));
  }
  if (login.credential.token.empty() && login.credential.user.empty() && login.connection.headers.empty()) {
    return Unavailable(fmt::format("not logged in to DCE at {}", PublicUrl(host)), DceLoginRemedy(host));
  }
  return login;
}

}  // namespace gpuplan
