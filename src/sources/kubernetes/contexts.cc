#include "sources/kubernetes/contexts.h"

#include <filesystem>
#include <set>

#include "base/text.h"
#include "sources/files/file.h"
#include "sources/system.h"

namespace gpuplan {
namespace {

constexpr std::string_view kServiceAccountFolder = "/var/run/secrets/kubernetes.io/serviceaccount";

bool Exists(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored);
}

std::vector<std::string> KubeconfigPaths(const KubeOptions& options) {
  if (!options.kubeconfig.empty()) return {options.kubeconfig};
  std::string list = Environment("KUBECONFIG");
  if (list.empty()) list = Environment("HOME") + "/.kube/config";
  std::vector<std::string> paths;
  for (const std::string_view path : Split(list, ':')) {
    if (!Has(paths, path) && Exists(std::string(path))) paths.emplace_back(path);
  }
  return paths;
}

Result<Kubeconfig> ReadKubeconfigs(const KubeOptions& options) {
  Kubeconfig merged;
  for (const std::string& path : KubeconfigPaths(options)) {
    ASSIGN_OR_RETURN(const std::string text, InContext("kubeconfig", ReadTextFile(path)));
    ASSIGN_OR_RETURN(Kubeconfig config,
                     InContext("kubeconfig: " + path, ParseKubeconfig(text, FolderOf(path))));
    merged.MergeLater(std::move(config));
  }
  return merged;
}

// Contexts that differ only in user or namespace are one cluster, which must not be counted twice.
std::vector<std::string> OneContextPerCluster(const Kubeconfig& config) {
  NameMap<std::string> chosen;
  for (const auto& [name, context] : config.contexts) {
    if (!chosen.contains(context.cluster) || name == config.current_context) chosen[context.cluster] = name;
  }
  std::set<std::string> names;
  for (const auto& [cluster, name] : chosen) names.insert(name);
  return {names.begin(), names.end()};
}

Result<KubeTarget> TargetOfContext(const Kubeconfig& config, const std::string& name,
                                   const KubeOptions& options) {
  const KubeContext* context = FindOrNull(config.contexts, name);
  if (context == nullptr) {
    return BadInput(fmt::format("the kubeconfig has no context \"{}\"", name),
                    config.contexts.empty() ? "Name a kubeconfig with --kubeconfig."
                                            : Suggest(name, Keys(config.contexts)));
  }
  KubeTarget target{.name = name, .ns = context->ns};
  if (const KubeUser* user = FindOrNull(config.users, context->user)) target.user = *user;
  if (const KubeCluster* cluster = FindOrNull(config.clusters, context->cluster)) target.cluster = *cluster;
  if (target.cluster.server.empty() && options.server.empty()) {
    target.problem =
        BadInput(fmt::format("the kubeconfig has no server for the cluster \"{}\"", context->cluster),
                 "Check it with `kubectl config view`.")
            .value();
  }
  return target;
}

std::optional<KubeTarget> InClusterTarget() {
  const std::string host = Environment("KUBERNETES_SERVICE_HOST");
  const std::string port = Environment("KUBERNETES_SERVICE_PORT");
  const std::string token = fmt::format("{}/token", kServiceAccountFolder);
  if (host.empty() || port.empty() || !Exists(token)) return std::nullopt;
  return KubeTarget{
      .name = "in-cluster",
      .cluster = {.server = fmt::format("https://{}:{}", Contains(host, ":") ? "[" + host + "]" : host, port),
                  .certificate_authority = {.path = fmt::format("{}/ca.crt", kServiceAccountFolder)}},
      .user = {.token_file = token},
      .in_cluster = true};
}

void ApplyFlags(const KubeOptions& options, KubeTarget& target) {
  if (!options.server.empty()) target.cluster.server = options.server;
  if (options.insecure_skip_tls_verify || !options.certificate_authority.empty()) {
    target.cluster.certificate_authority = {.path = options.certificate_authority};
    target.cluster.insecure_skip_tls_verify = options.insecure_skip_tls_verify;
  }
  if (!options.token.empty()) {
    target.user.token = options.token;
    target.user.token_file.clear();
  }
  if (!options.as.empty()) target.user.as = options.as;
  if (!options.as_groups.empty()) target.user.as_groups = options.as_groups;
}

}  // namespace

std::vector<std::string> KubeContextNames(const KubeOptions& options) {
  const Result<Kubeconfig> config = ReadKubeconfigs(options);
  return config ? Keys(config->contexts) : std::vector<std::string>();
}

Result<std::vector<KubeTarget>> FindKubeTargets(const KubeOptions& options) {
  ASSIGN_OR_RETURN(const Kubeconfig config, ReadKubeconfigs(options));
  std::vector<std::string> names =
      options.all_contexts ? OneContextPerCluster(config) : std::vector<std::string>();
  for (const std::string& name : options.contexts) {
    if (!Has(names, name)) names.push_back(name);
  }
  if (names.empty() && !config.current_context.empty()) names.push_back(config.current_context);
  if (names.size() > 1 && !(options.server.empty() && options.token.empty())) {
    return BadInput("--server and --token are for one cluster, and several contexts were named",
                    "Put them in the kubeconfig.");
  }

  std::vector<KubeTarget> targets;
  for (const std::string& name : names) {
    ASSIGN_OR_RETURN(targets.emplace_back(), TargetOfContext(config, name, options));
  }
  if (targets.empty() && !options.server.empty()) targets.push_back({.name = "default"});
  if (targets.empty() && !config.contexts.empty()) {
    return BadInput("the kubeconfig has no current context",
                    fmt::format("Name one with --context ({}), or use --all-contexts.",
                                JoinSome(Keys(config.contexts), 6)));
  }
  if (std::optional<KubeTarget> own = targets.empty() ? InClusterTarget() : std::nullopt) {
    targets.push_back(*std::move(own));
  }
  for (KubeTarget& target : targets) ApplyFlags(options, target);
  return targets;
}

}  // namespace gpuplan
