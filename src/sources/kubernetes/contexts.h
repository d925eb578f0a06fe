#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "formats/config/kubeconfig.h"

namespace gpuplan {

// The flags that we take from kubectl.
struct KubeOptions {
  std::string kubeconfig;
  std::vector<std::string> contexts;
  bool all_contexts = false;
  std::string server;
  std::string token;
  std::string as;
  std::vector<std::string> as_groups;
  std::string certificate_authority;
  bool insecure_skip_tls_verify = false;

  [[nodiscard]] bool NamesACluster() const {
    return !kubeconfig.empty() || !contexts.empty() || all_contexts || !server.empty();
  }
};

// A cluster to read, with the flags applied.
struct KubeTarget {
  std::string name;
  KubeCluster cluster;
  KubeUser user;
  std::string ns;  // Empty if its context names none.
  bool in_cluster = false;
  std::optional<Error> problem;  // Only this cluster is lost by it.
};

// Finds the kubeconfig as kubectl does. Empty if there is none and we are not in a pod.
Result<std::vector<KubeTarget>> FindKubeTargets(const KubeOptions& options);

// Of that kubeconfig. None if it cannot be read.
std::vector<std::string> KubeContextNames(const KubeOptions& options);

}  // namespace gpuplan
