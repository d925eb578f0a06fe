#include "formats/metrics/exporters.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/collections.h"
#include "base/text.h"

namespace gpuplan {
namespace {

constexpr auto kGpuMetrics = std::to_array<GpuMetric>({
    {"DCGM_FI_DEV_GPU_UTIL", Signal::kUtilization, 0.01},
    {"DCGM_FI_PROF_GR_ENGINE_ACTIVE", Signal::kEngineActive},
    {"DCGM_FI_DEV_FB_USED", Signal::kMemoryUsedMiB},
    {"DCGM_FI_DEV_FB_FREE", Signal::kMemoryFreeMiB},
    {"DCGM_FI_DEV_FB_RESERVED", Signal::kMemoryReservedMiB},
    {"DCGM_FI_DEV_FB_TOTAL", Signal::kMemoryTotalMiB},
    {"DCGM_FI_DEV_POWER_USAGE", Signal::kPowerWatts},
    {"DCGM_FI_DEV_GPU_TEMP", Signal::kTemperatureC},
    {"DCGM_FI_DEV_XID_ERRORS", Signal::kLastXid},
    {"DCGM_FI_DEV_ROW_REMAP_FAILURE", Signal::kRowRemapFailure},
    {"DCGM_FI_DEV_MIG_MODE", Signal::kMigMode},
    // dcgm-exporter's 1.x names.
    {"dcgm_gpu_utilization", Signal::kUtilization, 0.01},
    {"dcgm_fb_used", Signal::kMemoryUsedMiB},
    {"dcgm_fb_free", Signal::kMemoryFreeMiB},
    {"dcgm_power_usage", Signal::kPowerWatts},
    {"dcgm_gpu_temp", Signal::kTemperatureC},
    {"dcgm_xid_errors", Signal::kLastXid},
});

constexpr auto kRequestCounters = std::to_array<RequestCounter>({
    {"inference_requests_total", "", ""},
    {"http_requests_total", "service", "infer"},
    {"request_count", "destination_workload", "gpu"},
    {"istio_requests_total", "destination_service", "infer"},
});

constexpr auto kSubjectLabels = std::to_array<std::string_view>(
    {"UUID", "uuid", "gpu", "modelName", "GPU_I_ID", "GPU_I_PROFILE", "vgpu", "node", "kubernetes_node",
     "Hostname", "hostname", "instance", "pod", "namespace", "container", "exported_pod",
     "exported_namespace", "pod_name", "pod_namespace"});

constexpr auto kReplicaLabels =
    std::to_array<std::string_view>({"prometheus_replica", "replica", "__replica__", "receive_replica"});

std::optional<int> SmallNumber(std::string_view text) {
  constexpr int64_t kMost = 1 << 20;
  const std::optional<int64_t> number = ParseInteger(text);
  return number && *number >= 0 && *number < kMost ? std::optional(static_cast<int>(*number)) : std::nullopt;
}

std::string WithoutPort(std::string_view instance) {
  if (ConsumePrefix(instance, "[")) return std::string(instance.substr(0, instance.find(']')));
  return std::string(instance.substr(0, instance.rfind(':')));
}

// Prometheus gives each series the exporter's own pod label, and renames the holder's if they clash.
void DecodePods(const Labels& labels, Subject& subject) {
  const PodName plain{std::string(labels["namespace"]), std::string(labels["pod"])};
  const std::string_view renamed = labels.FirstOf({"exported_pod", "pod_name"});
  if (!renamed.empty()) {
    subject.pod = {std::string(labels.FirstOf({"exported_namespace", "pod_namespace", "namespace"})),
                   std::string(renamed)};
    subject.exporter = plain;
  } else if (Contains(labels["container"], "dcgm-exporter")) {
    subject.exporter = plain;
  } else if (!plain.name.empty()) {
    subject.pod = plain;
  }
  if (Contains(subject.pod.name, "dcgm-exporter")) subject.exporter = std::exchange(subject.pod, {});
}

}  // namespace

std::optional<double> GpuMetric::Convert(double raw) const {
  constexpr double kBlankInt32 = 2147483632;
  constexpr double kBlankDouble = 1.4e14;
  const bool is_sentinel = raw >= kBlankDouble || (raw >= kBlankInt32 && raw <= kBlankInt32 + 3);
  if (std::isnan(raw) || raw < 0 || is_sentinel) return std::nullopt;
  return raw * scale;
}

std::span<const GpuMetric> GpuMetrics() { return kGpuMetrics; }
std::span<const RequestCounter> RequestCounters() { return kRequestCounters; }
std::span<const std::string_view> SubjectLabels() { return kSubjectLabels; }
std::span<const std::string_view> ReplicaLabels() { return kReplicaLabels; }

const GpuMetric* FindGpuMetric(std::string_view name) {
  const auto* found = std::ranges::find(kGpuMetrics, name, &GpuMetric::name);
  return found == kGpuMetrics.end() ? nullptr : found;
}

bool IsExporterLabel(std::string_view label) {
  constexpr auto kUnread =
      std::to_array<std::string_view>({"device", "pci_bus_id", "endpoint", "service", "pod_uid"});
  return Has(kSubjectLabels, label) || Has(kUnread, label) || label.starts_with("DCGM_") ||
         label.starts_with("exported_") || label.starts_with("err_");
}

Labels WithoutReplicaLabels(const Labels& labels) {
  Labels kept;
  for (const auto& [key, value] : labels.Entries()) {
    if (!Has(kReplicaLabels, key)) kept.Add(key, value);
  }
  return kept;
}

std::optional<Subject> DecodeSubject(std::string_view metric, const Labels& labels) {
  Subject subject{.uuid = std::string(labels.FirstOf({"UUID", "uuid"})),
                  .index = SmallNumber(labels["gpu"]),
                  .model = std::string(labels["modelName"]),
                  .slice_id = SmallNumber(labels["GPU_I_ID"]),
                  .slice_profile = std::string(labels["GPU_I_PROFILE"]),
                  .address = WithoutPort(labels["instance"]),
                  .shared = !labels["vgpu"].empty(),
                  .metric = std::string(metric)};
  if (subject.uuid.empty() && !subject.index) return std::nullopt;
  DecodePods(labels, subject);
  for (const std::string_view host : {labels["node"], labels["kubernetes_node"], labels["Hostname"],
                                      labels["hostname"], std::string_view(subject.exporter.name)}) {
    if (!host.empty() && host != "localhost" && !Has(subject.hosts, host)) subject.hosts.emplace_back(host);
  }
  return subject;
}

}  // namespace gpuplan
