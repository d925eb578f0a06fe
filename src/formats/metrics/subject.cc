#include "formats/metrics/subject.h"

#include <algorithm>
#include <array>

#include "base/collections.h"
#include "base/text.h"
#include "formats/metrics/exporters.h"
#include "model/catalogue.h"

namespace gpuplan {
namespace {

constexpr auto kSubjectLabels = std::to_array<std::string_view>({"UUID",
                                                                 "uuid",
                                                                 "gpu",
                                                                 "modelName",
                                                                 "GPU_I_ID",
                                                                 "GPU_I_PROFILE",
                                                                 "vgpu",
                                                                 "err_code",
                                                                 "index",
                                                                 "name",
                                                                 "serial_number",
                                                                 "gpu_uuid",
                                                                 "gpu_id",
                                                                 "gpu_partition_id",
                                                                 "gpu_compute_partition_type",
                                                                 "card_series",
                                                                 "card_model",
                                                                 "device_uuid",
                                                                 "deviceuuid",
                                                                 "device_index",
                                                                 "deviceidx",
                                                                 "device_type",
                                                                 "devicetype",
                                                                 "nodeid",
                                                                 "devID",
                                                                 "NodeName",
                                                                 "accelerator_id",
                                                                 "model",
                                                                 "vdie_id",
                                                                 "id",
                                                                 "model_name",
                                                                 "node",
                                                                 "exported_node",
                                                                 "kubernetes_node",
                                                                 "Hostname",
                                                                 "hostname",
                                                                 "instance",
                                                                 "pod",
                                                                 "namespace",
                                                                 "container",
                                                                 "exported_pod",
                                                                 "exported_namespace",
                                                                 "pod_name",
                                                                 "pod_namespace",
                                                                 "podname",
                                                                 "podnamespace"});

constexpr auto kReplicaLabels =
    std::to_array<std::string_view>({"prometheus_replica", "replica", "__replica__", "receive_replica"});

std::string WithoutPort(std::string_view instance) {
  if (ConsumePrefix(instance, "[")) return std::string(instance.substr(0, instance.find(']')));
  return std::string(instance.substr(0, instance.rfind(':')));
}

Subject Identified(std::string_view uuid, std::string_view index, std::string_view model) {
  return {.uuid = std::string(uuid), .index = ParseIndex(index), .model = std::string(model)};
}

// Each partition has a gpu_id of its own. Only the first reports the board's activity, power and heat.
std::optional<Subject> AmdDevice(Signal signal, const Labels& labels) {
  Subject subject = Identified(labels.FirstOf({"serial_number", "gpu_uuid"}), labels["gpu_id"],
                               labels.FirstOf({"card_series", "card_model"}));
  if (!subject.model.empty() && IsDigit(subject.model.front())) subject.model.clear();  // A part number.
  const std::string mode = Lower(labels["gpu_compute_partition_type"]);
  const int partitions = PartitionsPerGpu(ModelName(subject.model), mode).value_or(1);
  if (partitions == 1) return subject;
  if (subject.index) *subject.index /= partitions;
  const int partition = ParseIndex(labels["gpu_partition_id"]).value_or(0);
  if (signal == Signal::kUtilization || signal == Signal::kPowerWatts || signal == Signal::kTemperatureC) {
    return partition == 0 ? std::optional(subject) : std::nullopt;
  }
  subject.slice_id = partition;
  subject.slice_profile = mode;
  return subject;
}

std::optional<Subject> DeviceOf(const GpuMetric& metric, const Labels& labels) {
  switch (metric.exporter) {
    case Exporter::kDcgm:
      return Identified(labels.FirstOf({"UUID", "uuid"}), labels["gpu"], labels["modelName"]);
    case Exporter::kNvidiaSmi: {
      const std::string_view uuid = labels["uuid"];
      return Identified(fmt::format("{}{}", uuid.empty() || uuid.starts_with("GPU-") ? "" : "GPU-", uuid),
                        labels["index"], labels["name"]);
    }
    case Exporter::kAmd:
      return AmdDevice(metric.signal, labels);
    case Exporter::kHami:
    case Exporter::kHamiHost:
      return Identified(labels.FirstOf({"device_uuid", "deviceuuid", "devID"}),
                        labels.FirstOf({"device_index", "deviceidx"}),
                        labels.FirstOf({"device_type", "devicetype"}));
    case Exporter::kGke:
      return Identified(labels["accelerator_id"], "", labels["model"]);
    case Exporter::kAscend:
      return Identified(labels["vdie_id"], labels["id"], labels["model_name"]);
  }
  return std::nullopt;
}

// Labels that the readers of nvidia-smi's output add.
void DecodeTopology(const Labels& labels, Subject& subject) {
  const auto links = [&](std::string_view label) {
    const std::vector<std::string_view> parts = Split(labels[label], ' ');
    return std::vector<std::string>(parts.begin(), parts.end());
  };
  Topology topology{ParseIndex(labels["numa_node"]), std::string(labels["cpu_affinity"]), links("gpu_links"),
                    links("nic_links"), std::string(labels["clique"])};
  if (topology != Topology()) subject.topology.push_back(std::move(topology));
}

bool NamesAnExporter(std::string_view name) {
  return std::ranges::any_of(ExporterNames(),
                             [&](std::string_view exporter) { return Contains(name, exporter); });
}

// Prometheus gives each series the exporter's own pod label, and renames the holder's if they clash.
void DecodePods(Exporter exporter, const Labels& labels, Subject& subject) {
  const PodName plain{std::string(labels["namespace"]), std::string(labels["pod"])};
  const std::string_view renamed = labels.FirstOf({"exported_pod", "pod_name", "podname"});
  if (!renamed.empty()) {
    subject.pod = {
        std::string(labels.FirstOf({"exported_namespace", "pod_namespace", "podnamespace", "namespace"})),
        std::string(renamed)};
    if (!plain.name.empty()) subject.exporter = plain;
  } else if (exporter == Exporter::kNvidiaSmi || exporter == Exporter::kHamiHost ||
             NamesAnExporter(labels["container"])) {
    subject.exporter = plain;
  } else if (!plain.name.empty()) {
    subject.pod = plain;
  }
  if (NamesAnExporter(subject.pod.name)) subject.exporter = std::exchange(subject.pod, {});
}

void AddToScheme(const Labels& labels, const Subject& subject, LabelScheme& scheme) {
  const auto name = [&](std::string& label, std::initializer_list<std::string_view> candidates) {
    const auto* found =
        std::ranges::find_if(candidates, [&](std::string_view key) { return !labels[key].empty(); });
    if (found != candidates.end()) label = *found;
  };
  if (scheme.metric.empty()) scheme.metric = subject.metric;
  name(scheme.gpu, {"UUID", "uuid", "serial_number", "gpu_uuid", "device_uuid", "deviceuuid",
                    "accelerator_id", "vdie_id", "gpu", "gpu_id"});
  name(scheme.model,
       {"modelName", "card_series", "card_model", "device_type", "model_name", "model", "name"});
  name(scheme.node,
       {"exported_node", "nodeid", "node", "kubernetes_node", "Hostname", "hostname", "instance"});
  if (!subject.model.empty() && !Has(scheme.models, subject.model)) scheme.models.push_back(subject.model);
  // With the exporter's own pod on a series, a holder's is most likely renamed.
  if (subject.pod.name.empty() && scheme.pod.empty() && !subject.exporter.name.empty()) {
    scheme.pod = "exported_pod";
    scheme.ns = "exported_namespace";
  }
  const bool may_be_exporter = labels.FirstOf({"exported_pod", "pod_name", "podname"}).empty();
  if (subject.pod.name.empty() || (may_be_exporter && scheme.names_holders)) return;
  name(scheme.pod, {"exported_pod", "pod_name", "podname", "pod"});
  name(scheme.ns, {"exported_namespace", "pod_namespace", "podnamespace", "namespace"});
  scheme.names_holders = true;
}

}  // namespace

std::span<const std::string_view> ExporterNames() {
  static constexpr auto kExporters =
      std::to_array<std::string_view>({"dcgm-exporter", "amdgpu-metrics-exporter", "device-metrics-exporter",
                                       "npu-exporter", "device-plugin", "hami-scheduler"});
  return kExporters;
}

std::vector<LabelScheme> DescribeLabels(const std::vector<Labels>& series) {
  std::map<Exporter, LabelScheme> by_exporter;
  for (const Labels& labels : series) {
    if (const std::optional<Subject> subject = DecodeSubject(labels["__name__"], labels)) {
      AddToScheme(labels, *subject, by_exporter[FindGpuMetric(subject->metric)->exporter]);
    }
  }
  std::vector<LabelScheme> schemes;
  for (auto& [exporter, scheme] : by_exporter) {
    std::ranges::sort(scheme.models);
    schemes.push_back(std::move(scheme));
  }
  return schemes;
}

std::span<const std::string_view> SubjectLabels() { return kSubjectLabels; }
std::span<const std::string_view> ReplicaLabels() { return kReplicaLabels; }

bool IsExporterLabel(std::string_view label) {
  constexpr auto kUnread =
      std::to_array<std::string_view>({"device", "pci_bus_id", "endpoint", "service", "pod_uid"});
  return Has(kSubjectLabels, label) || Has(kUnread, label) || label == "__name__" ||
         label.starts_with("DCGM_") || label.starts_with("exported_") || label.starts_with("err_");
}

Labels WithoutReplicaLabels(const Labels& labels) {
  Labels kept;
  for (const auto& [key, value] : labels.Entries()) {
    if (!Has(kReplicaLabels, key)) kept.Add(key, value);
  }
  return kept;
}

std::optional<Subject> DecodeSubject(std::string_view metric, const Labels& labels) {
  const GpuMetric* known = FindGpuMetric(metric);
  std::optional<Subject> subject = known != nullptr ? DeviceOf(*known, labels) : std::nullopt;
  if (!subject || (subject->uuid.empty() && !subject->index)) return std::nullopt;
  if (const std::string_view id = labels["GPU_I_ID"];
      const std::optional<int> number = ParseIndex(id.substr(id.starts_with('-') ? 1 : 0))) {
    subject->slice_id = id.starts_with('-') ? -*number : *number;
    subject->slice_profile = labels["GPU_I_PROFILE"];
  }
  subject->address = WithoutPort(labels["instance"]);
  subject->shared = !labels["vgpu"].empty();
  subject->fractional = known->exporter == Exporter::kHami || known->exporter == Exporter::kHamiHost;
  subject->metric = metric;
  if (known->signal == Signal::kPresent) DecodeTopology(labels, *subject);
  DecodePods(known->exporter, labels, *subject);
  for (const std::string_view host :
       {labels.FirstOf({"exported_node", "nodeid", "NodeName", "node"}), labels["kubernetes_node"],
        labels["Hostname"], labels["hostname"], std::string_view(subject->exporter.name)}) {
    if (!host.empty() && host != "localhost" && !Has(subject->hosts, host)) subject->hosts.emplace_back(host);
  }
  return subject;
}

}  // namespace gpuplan
