#include "formats/metrics/kube_state.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "base/text.h"
#include "formats/metrics/promql.h"

namespace gpuplan {
namespace {

std::vector<FactMetric> ListFactMetrics() {
  using enum Fact;
  const LabelFilter gpus{
      "resource",
      {"nvidia_com_gpu", "nvidia_com_mig_", "nvidia_com_vgpu", "amd_com_", "volcano_sh_vgpu_number",
       "volcano_sh_gpu_number", "gpu_intel_com_", "huawei_com_Ascend"}};
  const LabelFilter size{"resource", {"cpu", "memory"}};
  const std::vector<std::string_view> request = {"container", "node", "resource"};
  const std::vector<std::string_view> owner = {"owner_kind", "owner_name", "owner_is_controller"};
  return {
      {kNodeCapacity, "kube_node_status_capacity", "node", {gpus}, {"resource"}},
      {kNodeAllocatable, "kube_node_status_allocatable", "node", {gpus}, {"resource"}},
      {kNodeSize, "kube_node_status_allocatable", "node", {size}, {"resource"}},
      {kNodeRequested, "kube_pod_container_resource_requests", "pod", {size}, request},
      {kNodeReady,
       "kube_node_status_condition",
       "node",
       {{"condition", {"Ready"}}, {"status", {"true"}}},
       {},
       1},
      {kNodeCordoned, "kube_node_spec_unschedulable", "node", {}, {}, 0},
      {.fact = kNodeLabels, .name = "kube_node_labels", .object = "node", .has_labels = true},
      {.fact = kNamespaceLabels, .name = "kube_namespace_labels", .object = "namespace", .has_labels = true},
      {kPodRequests, "kube_pod_container_resource_requests", "pod", {gpus}, request},
      {kPodFinished, "kube_pod_status_phase", "pod", {{"phase", {"Succeeded", "Failed"}}}, {}, 0},
      {kPodInfo, "kube_pod_info", "pod", {}, {"node", "pod_ip", "created_by_kind", "created_by_name"}},
      {kPodOwner, "kube_pod_owner", "pod", {}, owner},
      {.fact = kPodLabels, .name = "kube_pod_labels", .object = "pod", .has_labels = true},
      {kReplicaSetOwner, "kube_replicaset_owner", "replicaset", {}, owner},
      {kJobOwner, "kube_job_owner", "job_name", {}, owner},
      {kJobCreated, "kube_job_created", "job_name"},
      {kPodStarted, "kube_pod_start_time", "pod"},
      {kPodCompleted, "kube_pod_completion_time", "pod"},
  };
}

const std::vector<FactMetric>& FactMetrics() {
  static const std::vector<FactMetric> kMetrics = ListFactMetrics();
  return kMetrics;
}

std::string_view OwnLabel(const Labels& labels, std::string_view name) {
  return labels.FirstOf({fmt::format("exported_{}", name), name});
}

// nvidia_com_mig_1g_10gb is nvidia.com/mig-1g.10gb.
std::string RestoreResource(std::string_view name) {
  struct Prefix {
    std::string_view spelled;
    std::string_view separator;  // What the other underscores stand for.
  };
  constexpr auto kPrefixes = std::to_array<Prefix>({{"nvidia.com/mig-", "."},
                                                    {"nvidia.com/", "."},
                                                    {"amd.com/", "_"},
                                                    {"volcano.sh/", "-"},
                                                    {"gpu.intel.com/", "_"},
                                                    {"huawei.com/", "-"}});
  for (const Prefix& prefix : kPrefixes) {
    if (ConsumePrefix(name, MetricLabelName(prefix.spelled))) {
      return fmt::format("{}{}", prefix.spelled, ReplaceAll(name, "_", prefix.separator));
    }
  }
  return std::string(name);
}

// The keys that say what a node's GPUs are get their own spelling back, for the stacks to read.
std::string RestoreKey(std::string_view name) {
  static const NameMap<std::string> kKeys = [] {
    NameMap<std::string> keys;
    for (const char* key :
         {"nvidia.com/gpu.product", "nvidia.com/gpu.count", "nvidia.com/gpu.replicas",
          "nvidia.com/gpu.memory", "nvidia.com/gpu.sharing-strategy", "nvidia.com/mig.strategy",
          "cloud.google.com/gke-accelerator", "cloud.google.com/gke-gpu-sharing-strategy",
          "cloud.google.com/gke-gpu-partition-size", "cloud.google.com/gke-max-shared-clients-per-gpu",
          "karpenter.k8s.aws/instance-gpu-name", "amd.com/gpu.product-name",
          "amd.com/compute-memory-partition", "kubernetes.io/hostname"}) {
      keys[MetricLabelName(key)] = key;
    }
    return keys;
  }();
  const std::string* key = FindOrNull(kKeys, name);
  return key != nullptr ? *key : std::string(name);
}

// Older versions write "no owner" as <none>.
std::optional<OwnerRef> OwnerIn(const Labels& labels) {
  const std::string_view kind = labels.FirstOf({"owner_kind", "created_by_kind"});
  if (kind.empty() || kind == "<none>" || kind == "Node") return std::nullopt;
  return OwnerRef{"", std::string(kind), std::string(labels.FirstOf({"owner_name", "created_by_name"}))};
}

}  // namespace

bool LabelFilter::Passes(const Labels& labels) const {
  return std::ranges::any_of(prefixes,
                             [&](std::string_view prefix) { return labels[label].starts_with(prefix); });
}

std::string LabelFilter::Matcher() const {
  return promql::AnyOf(label, {fmt::format("({}).*", Join({prefixes.begin(), prefixes.end()}, "|"))});
}

bool FactMetric::Passes(const Labels& labels) const {
  return std::ranges::all_of(filters, [&](const LabelFilter& filter) { return filter.Passes(labels); });
}

std::vector<std::string> FactMetric::Identity() const {
  std::vector<std::string> names = {std::string(object)};
  if (object != "node" && object != "namespace") names.emplace_back("namespace");
  names.insert(names.end(), details.begin(), details.end());
  for (const char* label : {"namespace", "pod", "container", "node"}) {
    if (Has(names, label)) names.push_back(fmt::format("exported_{}", label));
  }
  return names;
}

std::optional<FactSubject> FactMetric::Decode(const Labels& labels) const {
  FactSubject subject{.name = std::string(OwnLabel(labels, object)),
                      .ip = std::string(labels["pod_ip"]),
                      .resource = RestoreResource(labels["resource"]),
                      .owner = OwnerIn(labels),
                      .renamed = !labels[object == "node" ? "exported_node" : "exported_namespace"].empty()};
  if (subject.name.empty()) return std::nullopt;
  if (object != "node" && object != "namespace") subject.ns = OwnLabel(labels, "namespace");
  if (Has(details, "node")) subject.node = OwnLabel(labels, "node");
  if (!has_labels) return subject;
  for (auto [key, value] : labels.Entries()) {
    if (ConsumePrefix(key, "label_") && !value.empty()) subject.labels.Add(RestoreKey(key), value);
  }
  return subject;
}

const FactMetric& MetricOf(Fact fact) { return *std::ranges::find(FactMetrics(), fact, &FactMetric::fact); }

bool IsFactMetric(std::string_view name) {
  return std::ranges::find(FactMetrics(), name, &FactMetric::name) != FactMetrics().end();
}

}  // namespace gpuplan
