// PrometheusStore::ReadCpuUse: one instant query for each of the six metrics.

#include "formats/metrics/cadvisor.h"
#include "formats/metrics/promql.h"
#include "sources/prometheus/store.h"

namespace gpuplan {

Result<std::vector<CpuUse>> PrometheusStore::ReadCpuUse(const Range& range) {
  const Duration window = range.end - range.start;
  CpuUseCollector collector;
  for (const CpuMetric& metric : CpuMetrics()) {
    // Not rate(), which in some stores is over the time that a series lasted.
    const std::string values =
        metric.is_counter
            ? fmt::format("increase({}[{}ms])", Selecting(metric.name, R"(container!="")"), window.count())
            : Selecting(metric.name, "resource=" + promql::Quote(metric.resource));
    ASSIGN_OR_RETURN(const std::vector<RawSeries> all,
                     Ask(fmt::format("max by({})({})", promql::LabelList(CpuLabels()), values), range.end));
    for (const RawSeries& series : all) {
      if (series.points.empty()) continue;
      collector.Add(metric, series.labels,
                    series.points.back().value / (metric.is_counter ? ToSeconds(window) : 1));
    }
    if (collector.IsEmpty()) break;
  }
  return std::move(collector).Take();
}

}  // namespace gpuplan
