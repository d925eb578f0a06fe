#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/collections.h"
#include "base/result.h"
#include "formats/json/view.h"

namespace gpuplan {

// PEM, given as a path or inline as base64. Giving both is an error, raised only if the entry is used.
struct PemReference {
  std::string path;
  std::string base64;

  [[nodiscard]] bool IsSet() const { return !path.empty() || !base64.empty(); }
};

struct KubeCluster {
  std::string server;
  PemReference certificate_authority;
  bool insecure_skip_tls_verify = false;
  std::string tls_server_name;
  std::string proxy_url;
  bool disable_compression = false;
  JsonDocument exec_extension;  // Passed on to an exec plugin.
};

struct ExecPlugin {
  std::string command;
  std::vector<std::string> args;
  std::vector<std::string> env;  // NAME=VALUE
  std::string api_version;
  std::string install_hint;
  std::string interactive_mode;
  bool provide_cluster_info = false;
};

struct KubeUser {
  PemReference client_certificate;
  PemReference client_key;
  std::string token;
  std::string token_file;
  std::string username;
  std::string password;
  std::string as;
  std::string as_uid;
  std::vector<std::string> as_groups;
  std::vector<std::pair<std::string, std::string>> as_extra;
  std::string auth_provider;
  std::optional<ExecPlugin> exec;
};

struct KubeContext {
  std::string cluster;
  std::string user;
  std::string ns;
};

struct Kubeconfig {
  NameMap<KubeCluster> clusters;
  NameMap<KubeUser> users;
  NameMap<KubeContext> contexts;
  std::string current_context;

  // The first file to define a name wins the whole entry.
  void MergeLater(Kubeconfig later);
};

// Relative paths in it are taken from `folder`.
Result<Kubeconfig> ParseKubeconfig(std::string_view text, const std::string& folder);

}  // namespace gpuplan
