#pragma once

#include <map>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "model/cpu_use.h"
#include "model/labels.h"

// What cAdvisor and kube-state-metrics call a container's CPU figures.
namespace gpuplan {

struct CpuMetric {
  std::string_view name;
  bool is_counter = false;    // It is read as its increase per second of the window; a gauge as it ends.
  std::string_view resource;  // If set, only the series of this resource count.
  std::optional<double> CpuUse::* figure = nullptr;  // Null for the cores.
};

// The cores come first.
std::span<const CpuMetric> CpuMetrics();
bool IsCpuMetric(std::string_view name);
// Series that agree on these are copies. A container that restarts gets another id.
std::span<const std::string_view> CpuLabels();

class CpuUseCollector {
 public:
  // The cores must be added first. Series of whole pods and of the node are left out.
  void Add(const CpuMetric& metric, const Labels& labels, double value);
  [[nodiscard]] bool IsEmpty() const { return uses_.empty(); }
  std::vector<CpuUse> Take() &&;

 private:
  std::map<CpuOrigin, CpuUse> uses_;
  std::map<std::tuple<const CpuMetric*, const CpuUse*, std::string>, double> counted_;
};

}  // namespace gpuplan
