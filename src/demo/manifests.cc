#include "demo/manifests.h"

#include <cmath>
#include <set>

#include <fmt/core.h>

#include "base/collections.h"
#include "base/text.h"
#include "demo/engines.h"
#include "demo/queues.h"

namespace gpuplan::demo {
namespace {

using Map = Json::Object;
using List = Json::Array;

std::string Uid(std::string_view name) { return RandomHex(SeedFor(7, name), 32); }

Map MetadataOf(std::string_view ns, const std::string& name, Time created, Map more = {}) {
  Map metadata = {{"creationTimestamp", FormatTime(created)}, {"name", name}, {"uid", Uid(name)}};
  if (!ns.empty()) metadata.emplace_back("namespace", ns);
  Append(metadata, std::move(more));
  return metadata;
}

Map::value_type OwnedBy(Kind kind, const std::string& name) {
  return {"ownerReferences", List{Map{{"apiVersion", kind.api_version},
                                      {"blockOwnerDeletion", true},
                                      {"controller", true},
                                      {"kind", kind.name},
                                      {"name", name},
                                      {"uid", Uid(name)}}}};
}

Json ObjectOf(Kind kind, Map metadata, Map spec = {}, Map status = {}) {
  Map object = {{"apiVersion", kind.api_version}, {"kind", kind.name}};
  object.emplace_back("metadata", std::move(metadata));
  object.emplace_back("spec", std::move(spec));
  object.emplace_back("status", std::move(status));
  return object;
}

Json NodeObject(const SampleNode& node) {
  const NodeGroup& group = *node.group;
  const bool shared = group.replicas > 1;
  const bool mig = !group.slices.empty();
  Map labels = {{"kubernetes.io/arch", "amd64"},
                {"kubernetes.io/hostname", node.name},
                {"kubernetes.io/os", "linux"},
                {std::string(kGroupLabel), group.name},
                {"nvidia.com/gpu.count", std::to_string(group.gpus)},
                {"nvidia.com/gpu.memory", std::to_string(group.memory_mib)},
                {"nvidia.com/gpu.product", ReplaceAll(group.product, " ", "-") + (shared ? "-SHARED" : "")},
                {"nvidia.com/gpu.replicas", std::to_string(mig ? 0 : group.replicas)},
                {"nvidia.com/gpu.sharing-strategy", shared ? "time-slicing" : "none"},
                {"nvidia.com/mig.strategy", "mixed"}};
  NameMap<int> units = UnitsOf(group);
  for (const std::string& profile : std::set(group.slices.begin(), group.slices.end())) {
    const std::string resource = "nvidia.com/mig-" + profile;

    labels.emplace_back(resource + ".count", std::to_string(units[resource]));
    labels.emplace_back(resource + ".memory", std::to_string(SliceMemoryMiB(profile)));
  }
  const auto resources = [&](int lost) {
    Map amounts = {{"cpu", std::to_string(group.gpus * kCoresPerGpu)},
                   {"memory", fmt::format("{}Gi", group.gpus * kGiBPerGpu)},
                   {"pods", "110"}};
    for (const auto& [name, count] : units) amounts.emplace_back(name, std::to_string(count - lost));
    return amounts;
  };
  return ObjectOf(
      {"v1", "Node"}, MetadataOf("", node.name, kNow - 3 * kHistory, {{"labels", labels}}),
      {{"taints", List{Map{{"effect", "NoSchedule"}, {"key", "nvidia.com/gpu"}}}},
       {"unschedulable", node.cordoned}},
      {{"addresses", List{Map{{"address", node.ip}, {"type", "InternalIP"}}}},
       {"allocatable", resources(node.has_lost_gpu ? 1 : 0)},
       {"capacity", resources(0)},
       {"conditions",
        List{Map{{"lastHeartbeatTime", FormatTime(kNow)}, {"status", "True"}, {"type", "Ready"}}}}});
}

// The bulk of a real pod, which readers have to get through without keeping.
Json ContainerOf(const Service& service) {
  Map amounts = {{"cpu", service.units > 0 ? std::to_string(service.cores) : "250m"},
                 {"memory", service.units > 0 ? fmt::format("{}Gi", service.memory_gib) : "512Mi"}};
  if (service.units > 0) amounts.emplace_back(ResourceOf(service), std::to_string(service.units));
  List env;
  for (const char* name :
       {"LOG_LEVEL", "MODEL_NAME", "MODEL_CACHE", "MAX_BATCH_SIZE", "METRICS_PORT", "TRACE_ENDPOINT",
        "TRACE_SAMPLE_RATE", "REGION", "FEATURE_FLAGS", "SHUTDOWN_GRACE", "TOKENIZER", "HF_HOME"}) {
    env.emplace_back(Map{{"name", name}, {"value", RandomHex(SeedFor(1, name), 12)}});
  }
  const Map probe = {{"failureThreshold", 3},
                     {"httpGet", Map{{"path", "/health"}, {"port", 8000}, {"scheme", "HTTP"}}},
                     {"periodSeconds", 10},
                     {"timeoutSeconds", 1}};
  return Map{{"env", std::move(env)},
             {"image", fmt::format("registry.example/{}/{}:1.8.2", service.ns, service.name)},
             {"imagePullPolicy", "IfNotPresent"},
             {"livenessProbe", probe},
             {"name", "main"},
             {"ports", List{Map{{"containerPort", 8000}, {"name", "http"}, {"protocol", "TCP"}}}},
             {"readinessProbe", probe},
             {"securityContext", Map{{"allowPrivilegeEscalation", false},
                                     {"readOnlyRootFilesystem", true},
                                     {"runAsNonRoot", true},
                                     {"runAsUser", 1000}}},
             {"resources", Map{{"limits", amounts}, {"requests", amounts}}},
             {"terminationMessagePath", "/dev/termination-log"},
             {"volumeMounts", List{Map{{"mountPath", "/cache"}, {"name", "cache"}}}}};
}

Map PodStatus(const SamplePod& pod) {
  if (pod.node == nullptr) return {{"phase", "Pending"}};
  const std::string started = FormatTime(pod.started);
  // A model takes a minute or so to load for each GPU that it spans.
  const auto loading =
      std::chrono::seconds(std::lround((70 + 30 * Noise(SeedFor(0, pod.name), 0)) * pod.service->units));
  List conditions;

  for (const char* type :
       {"PodReadyToStartContainers", "Initialized", "Ready", "ContainersReady", "PodScheduled"}) {
    conditions.emplace_back(
        Map{{"lastProbeTime", nullptr},
            {"lastTransitionTime",
             std::string_view(type).ends_with("Ready") ? FormatTime(pod.started + loading) : started},
            {"status", "True"},
            {"type", type}});
  }
  return {{"conditions", std::move(conditions)},
          {"containerStatuses", List{Map{{"containerID", "containerd://" + Uid(pod.name) + Uid(started)},
                                         {"name", "main"},
                                         {"ready", true},
                                         {"restartCount", 0},
                                         {"state", Map{{"running", Map{{"startedAt", started}}}}}}}},
          {"hostIP", pod.node->ip},
          {"phase", "Running"},
          {"qosClass", "Guaranteed"},
          {"startTime", started}};
}

Json PodObject(const SamplePod& pod) {
  const Service& service = *pod.service;
  Map labels = {{"app.kubernetes.io/instance", service.name},
                {"app.kubernetes.io/managed-by", "Helm"},
                {"app.kubernetes.io/name", service.name},
                {"app.kubernetes.io/version", "1.8.2"}};
  if (service.behaviour == Behaviour::kServing) {
    labels.emplace_back("pod-template-hash", TemplateHash(service));
  }
  Map spec = {
      {"containers", List{ContainerOf(service)}},
      {"dnsPolicy", "ClusterFirst"},
      {"enableServiceLinks", true},
      {"priority", 0},
      {"restartPolicy", "Always"},
      {"schedulerName", "default-scheduler"},
      {"serviceAccountName", "default"},
      {"tolerations", List{Map{{"effect", "NoSchedule"}, {"key", "nvidia.com/gpu"}, {"operator", "Exists"}},
                           Map{{"effect", "NoExecute"},
                               {"key", "node.kubernetes.io/not-ready"},
                               {"operator", "Exists"},
                               {"tolerationSeconds", 300}}}},
      {"volumes", List{Map{{"emptyDir", Map{}}, {"name", "cache"}}}}};
  if (pod.node != nullptr) spec.emplace_back("nodeName", pod.node->name);
  if (!service.group.empty()) {
    spec.emplace_back("nodeSelector", Map{{std::string(kGroupLabel), service.group}});
  }
  const Map annotations = {{"checksum/config", Uid(service.name) + Uid(service.ns)},
                           {"prometheus.io/scrape", "true"}};
  return ObjectOf({"v1", "Pod"},
                  MetadataOf(service.ns, pod.name, pod.started,
                             {{"annotations", annotations},
                              {"labels", labels},
                              OwnedBy(OwnerKinds(service.behaviour).second, ControllerName(service))}),
                  std::move(spec), PodStatus(pod));
}

// For an HPA's spec and for its status.
List RateMetric(const char* key, double rate) {
  if (rate == 0) return {};
  const Map amount = {{"type", "AverageValue"}, {"averageValue", fmt::format("{:.0f}m", 1000 * rate)}};
  return {
      Map{{"type", "Pods"}, {"pods", Map{{"metric", Map{{"name", "requests_per_second"}}}, {key, amount}}}}};
}

void EmitServiceObjects(const Service& service, const std::function<void(const Json&)>& emit) {
  const Time created = kNow - 2 * kHistory;
  const auto [top, controller] = OwnerKinds(service.behaviour);
  const Map contact = {{"annotations", Map{{"gpuplan/contact", service.contact}}}};
  emit(ObjectOf(top,
                MetadataOf(service.ns, service.name, created, service.contact.empty() ? Map() : contact)));
  emit(ObjectOf(controller,
                MetadataOf(service.ns, ControllerName(service), created, {OwnedBy(top, service.name)})));
  if (service.max_replicas > 0) {
    const double target = service.server.target * service.server.ceiling;

    emit(ObjectOf({"autoscaling/v2", "HorizontalPodAutoscaler"},
                  MetadataOf(service.ns, service.name, created),
                  {{"maxReplicas", service.max_replicas},
                   {"metrics", RateMetric("target", target)},
                   {"minReplicas", 1},
                   {"scaleTargetRef",
                    Map{{"apiVersion", top.api_version}, {"kind", top.name}, {"name", service.name}}}},
                  {{"currentMetrics", RateMetric("current", target > 0 ? RateNow(service) : 0)},
                   {"currentReplicas", service.pods}}));
  }
  if (service.quota > 0) {
    const auto gpus = [&](int count) {
      return Map{{"requests." + ResourceOf(service), std::to_string(count)}};
    };
    emit(ObjectOf({"v1", "ResourceQuota"}, MetadataOf(service.ns, "gpus", created),
                  {{"hard", gpus(service.quota)}},
                  {{"hard", gpus(service.quota)}, {"used", gpus(service.pods * service.units)}}));
  }
}

}  // namespace

std::pair<Kind, Kind> OwnerKinds(Behaviour behaviour) {
  if (behaviour == Behaviour::kTraining) return {{"jobset.x-k8s.io/v1alpha2", "JobSet"}, {"batch/v1", "Job"}};
  if (behaviour == Behaviour::kNotebook) return {{"kubeflow.org/v1", "Notebook"}, {"apps/v1", "StatefulSet"}};
  return {{"apps/v1", "Deployment"}, {"apps/v1", "ReplicaSet"}};
}

std::string ControllerName(const Service& service) {
  if (service.behaviour == Behaviour::kServing) return service.name + "-" + TemplateHash(service);
  return service.behaviour == Behaviour::kTraining ? service.name + "-workers" : service.name;
}

std::string ResourceOf(const Service& service) {
  return service.profile.empty() ? "nvidia.com/gpu" : "nvidia.com/mig-" + service.profile;
}

NameMap<int> UnitsOf(const NodeGroup& group) {
  NameMap<int> units = {{"nvidia.com/gpu", group.slices.empty() ? group.gpus * group.replicas : 0}};
  for (const std::string& profile : group.slices) units["nvidia.com/mig-" + profile] += group.gpus;
  return units;
}

void ForEachObject(const SampleCluster& cluster, const std::function<void(const Json&)>& emit) {
  for (const SampleNode& node : cluster.nodes) emit(NodeObject(node));
  for (const SamplePod& pod : cluster.pods) emit(PodObject(pod));
  ForEachQueueObject(cluster, emit);
  std::set<std::string> namespaces;
  for (const Service& service : cluster.plan.services) {
    EmitServiceObjects(service, emit);
    if (namespaces.insert(service.ns).second) {
      emit(ObjectOf({"v1", "Namespace"}, MetadataOf("", service.ns, kNow - 3 * kHistory)));
    }
  }
}

}  // namespace gpuplan::demo
