#pragma once

#include <string>

#include "formats/config/kubeconfig.h"
#include "sources/http/transport.h"

namespace gpuplan {

// Gets a credential by the protocol of client.authentication.k8s.io.
Result<Credential> RunExecPlugin(const ExecPlugin& plugin, const KubeCluster& cluster,
                                 const std::string& ca_pem, Duration timeout, bool may_prompt);

}  // namespace gpuplan
