#pragma once

#include <memory>

#include "model/settings.h"
#include "sources/kubernetes/client.h"
#include "sources/prometheus/store.h"

namespace gpuplan {

// Looks among the cluster's Services for a store that has GPU metrics. From outside the cluster it is reached
// through the API server's service proxy.
Result<std::unique_ptr<PrometheusStore>> DiscoverPrometheus(KubeClient& client, bool in_cluster,
                                                            const PrometheusSettings& settings,
                                                            const std::vector<Time>& moments);

}  // namespace gpuplan
