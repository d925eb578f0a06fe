#include "sources/kubernetes/survey.h"

#include <algorithm>
#include <array>

namespace gpuplan {
namespace {

// Until pods can be listed, it is unknown which kinds own them. These do in most clusters that have them.
constexpr auto kUsualOwners = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"apps", "Deployment"},
    {"apps", "ReplicaSet"},
    {"apps", "StatefulSet"},
    {"apps", "DaemonSet"},
    {"batch", "Job"},
    {"batch", "CronJob"},
    {"jobset.x-k8s.io", "JobSet"},
    {"leaderworkerset.x-k8s.io", "LeaderWorkerSet"},
    {"ray.io", "RayCluster"},
    {"ray.io", "RayJob"},
    {"ray.io", "RayService"},
    {"kubeflow.org", "PyTorchJob"},
    {"kubeflow.org", "Notebook"},
    {"serving.kserve.io", "InferenceService"},
    {"batch.volcano.sh", "Job"},
});

bool IsGranted(const std::vector<Right>& rights, std::string_view resource) {
  return std::ranges::any_of(rights,
                             [&](const Right& right) { return right.resource == resource && right.granted; });
}

}  // namespace

std::vector<Right> SurveyRights(KubeClient& client, bool needs_proxy, bool store_found) {
  if (!IsGranted(client.Rights(), "pods")) {
    for (const auto& [group, kind] : kUsualOwners) {
      const Result<std::optional<Resource>> resource = client.Discover(group, kind);
      if (!resource) break;
      if (*resource) client.Probe(**resource);
    }
  }
  std::vector<Right> rights = client.Rights();
  if (!needs_proxy) return rights;
  // Rights are checked before the Service is looked up, so one that does not exist will do.
  const Result<HttpReply> reply =
      store_found
          ? HttpReply()
          : client.Server()->Send({.path = "/api/v1/namespaces/default/services/gpuplan-probe:1/proxy/"});
  if (reply) rights.push_back({"", "services/proxy", "get", reply->status != 403});
  return rights;
}

}  // namespace gpuplan
