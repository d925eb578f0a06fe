// SampleStore::ReadCpuUse: what the queries of sources/prometheus/cpu_use.cc do, over raw samples.

#include <cmath>

#include "formats/metrics/cadvisor.h"
#include "sources/history/sample_store.h"

namespace gpuplan {
namespace {

// Empty without two samples. `covered` grows to the time that they span.
std::optional<double> CounterIncrease(const RawSeries& series, const Range& range, Interval& covered) {
  std::optional<double> increase;
  std::optional<double> last;
  Time since;
  for (const RawPoint& point : series.points) {
    if (!point.time || *point.time < range.start || *point.time > range.end || !std::isfinite(point.value)) {
      continue;
    }
    if (last) {
      increase = increase.value_or(0) + (point.value >= *last ? point.value - *last : point.value);
      covered = {std::min(covered.start, since), std::max(covered.end, *point.time)};
    }
    last = point.value;
    since = *point.time;
  }
  return increase;
}

std::optional<double> CurrentGauge(const RawSeries& series, Time after, Time end) {
  std::optional<double> value;
  for (const RawPoint& point : series.points) {
    if (!point.time || (*point.time > after && *point.time <= end)) value = point.value;
  }
  return value;
}

}  // namespace

// A file may hold less than the window, so increases are spread over the time that any series covers.
Result<std::vector<CpuUse>> SampleStore::ReadCpuUse(const Range& range) {
  CpuUseCollector collector;
  Interval covered{range.end, range.start};
  for (const CpuMetric& metric : CpuMetrics()) {
    std::vector<std::pair<Labels, double>> values;
    ForEachSelected(metric.name, range.start, range.end, [&](const RawSeries& series, Time current_after) {
      const std::optional<double> value = metric.is_counter ? CounterIncrease(series, range, covered)
                                                            : CurrentGauge(series, current_after, range.end);
      if (value) values.emplace_back(series.labels, *value);
    });
    for (const auto& [labels, value] : values) {
      collector.Add(metric, labels, metric.is_counter ? value / ToSeconds(covered.Length()) : value);
    }
    if (collector.IsEmpty()) break;
  }
  return std::move(collector).Take();
}

}  // namespace gpuplan
