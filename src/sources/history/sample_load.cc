// SampleStore::ReadLoad: what the queries of sources/prometheus/load.cc do, over raw samples.

#include <cmath>
#include <map>

#include "formats/metrics/engines.h"
#include "sources/history/sample_store.h"

namespace gpuplan {
namespace {

Labels OnlyLabels(const Labels& labels, std::span<const std::string_view> names) {
  Labels kept;
  for (const std::string_view name : names) {
    if (!labels[name].empty()) kept.Add(name, labels[name]);
  }
  return kept;
}

// A scrape with no time describes the present.
std::vector<Step> GaugeSteps(const RawSeries& series, const Range& range) {
  StepBuilder steps(range);
  for (const RawPoint& point : series.points) {
    if (std::isfinite(point.value)) steps.Add({point.time.value_or(range.end), point.value, point.value});
  }
  return std::move(steps).Take();
}

// Each step's increase, as its mean. A counter that falls has been reset, and has counted up from 0 since.
// `covered` grows to the time that the increases span.
std::vector<Step> IncreaseSteps(const RawSeries& series, const Range& range,
                                std::map<Time, Interval>& covered) {
  std::vector<Step> steps;
  std::optional<std::pair<Time, double>> last;
  Interval* span = nullptr;
  for (const RawPoint& point : series.points) {
    if (!point.time || !std::isfinite(point.value)) continue;
    const Time time = *point.time;
    const auto before = std::exchange(last, std::pair(time, point.value));
    if (!before || !range.Holds(time) || time <= before->first || time - before->first > range.step) continue;
    const Time end = range.EndOf(range.IndexOf(time));
    if (span == nullptr || steps.back().end != end) {
      steps.push_back({end});
      span = &covered.try_emplace(end, Interval{before->first, time}).first->second;
    }
    steps.back().mean += point.value >= before->second ? point.value - before->second : point.value;
    *span = {std::min(span->start, before->first), std::max(span->end, time)};
  }
  return steps;
}

using StepValues = std::map<Time, double>;

// By server, then by copy.
using ServerValues = std::map<Labels, std::map<Labels, StepValues>>;

// An increase is spread over all the time that any series covers, so that a pod and its successor do not both
// count for a whole step.
void CollectServers(const EngineMetric& metric, const ServerValues& servers,
                    const std::map<Time, Interval>& covered, LoadCollector& collector) {
  for (const auto& [server, copies] : servers) {
    for (const auto& [copy, values] : copies) {
      std::vector<Step> steps;
      steps.reserve(values.size());
      for (const auto& [end, value] : values) {
        steps.push_back(
            {end, IsCounter(metric.measure) ? value / ToSeconds(covered.at(end).Length()) : value});
      }
      collector.Add(metric, server, std::move(steps));
    }
  }
}

}  // namespace

Result<std::vector<LoadSeries>> SampleStore::ReadLoad(Measure measure, const Range& range) {
  LoadCollector collector;
  for (const EngineMetric& metric : EngineMetrics()) {
    if (metric.measure != measure) continue;
    const std::vector<std::string_view> copy_labels = metric.CopyLabels();
    ServerValues servers;
    std::map<Time, Interval> covered;
    ForEachSelected(metric.name, range.start - kLookBack, range.end, [&](const RawSeries& series, Time) {
      if (!metric.Passes(series.labels)) return;
      StepValues& values =
          servers[OnlyLabels(series.labels, ServerLabels())][OnlyLabels(series.labels, copy_labels)];
      for (const Step& step :
           IsCounter(measure) ? IncreaseSteps(series, range, covered) : GaugeSteps(series, range)) {
        double& value = values[step.end];
        value = metric.AddsUp() ? value + step.mean : std::max(value, step.mean);
      }
    });
    CollectServers(metric, servers, covered, collector);
  }
  return std::move(collector).Take();
}

}  // namespace gpuplan
