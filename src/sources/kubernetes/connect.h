#pragma once

#include <memory>

#include "sources/http/endpoint.h"
#include "sources/kubernetes/contexts.h"

namespace gpuplan {

// Checks the target as kubectl would, and prepares its credentials. Nothing is sent yet.
// `may_prompt` lets an exec plugin use the terminal.
Result<std::shared_ptr<Endpoint>> ConnectToApiServer(const KubeTarget& target, Duration timeout,
                                                     bool may_prompt);

}  // namespace gpuplan
