#include "formats/metrics/cadvisor.h"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/core.h>

namespace gpuplan {

std::span<const CpuMetric> CpuMetrics() {
  static constexpr auto kMetrics = std::to_array<CpuMetric>({
      {"container_cpu_usage_seconds_total", true},
      {"container_cpu_cfs_periods_total", true, "", &CpuUse::periods},
      {"container_cpu_cfs_throttled_periods_total", true, "", &CpuUse::throttled_periods},
      {"container_pressure_cpu_waiting_seconds_total", true, "", &CpuUse::pressure},
      {"kube_pod_container_resource_requests", false, "cpu", &CpuUse::request_cores},
      {"kube_pod_container_resource_limits", false, "cpu", &CpuUse::limit_cores},
  });
  return kMetrics;
}

bool IsCpuMetric(std::string_view name) {
  return std::ranges::find(CpuMetrics(), name, &CpuMetric::name) != CpuMetrics().end();
}

std::span<const std::string_view> CpuLabels() {
  static constexpr auto kLabels = std::to_array<std::string_view>(
      {"namespace", "pod", "container", "exported_namespace", "exported_pod", "exported_container", "node",
       "kubernetes_io_hostname", "id", "name", "cpu", "resource"});
  return kLabels;
}

void CpuUseCollector::Add(const CpuMetric& metric, const Labels& labels, double value) {
  const CpuOrigin origin{.ns = std::string(labels.FirstOf({"exported_namespace", "namespace"})),
                         .pod = std::string(labels.FirstOf({"exported_pod", "pod"})),
                         .container = std::string(labels.FirstOf({"exported_container", "container"}))};
  if (origin.pod.empty() || origin.container.empty() || origin.container == "POD" || !std::isfinite(value) ||
      value < 0 || (!metric.resource.empty() && labels["resource"] != metric.resource)) {
    return;
  }
  if (metric.figure != nullptr && !uses_.contains(origin)) return;
  CpuUse& use = uses_.try_emplace(origin, CpuUse{origin}).first->second;
  if (use.origin.node.empty()) use.origin.node = labels.FirstOf({"node", "kubernetes_io_hostname"});
  const std::string_view core = labels["cpu"] == "total" ? "" : labels["cpu"];
  double& counted = counted_[{
      &metric, &use, metric.is_counter ? fmt::format("{} {}", labels.FirstOf({"id", "name"}), core) : ""}];
  const double more = std::max(value - counted, 0.0);
  counted += more;
  if (metric.figure == nullptr) {
    use.cores += more;
  } else {
    use.*metric.figure = (use.*metric.figure).value_or(0) + more;
  }
}

std::vector<CpuUse> CpuUseCollector::Take() && {
  std::vector<CpuUse> all;
  all.reserve(uses_.size());
  for (auto& [origin, use] : uses_) all.push_back(std::move(use));
  return all;
}

}  // namespace gpuplan
