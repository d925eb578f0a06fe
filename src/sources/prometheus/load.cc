// PrometheusStore::ReadLoad: one query for each engine metric that the store has.

#include <set>

#include "formats/metrics/engines.h"
#include "formats/metrics/promql.h"
#include "sources/prometheus/step_reader.h"
#include "sources/prometheus/store.h"

namespace gpuplan {
namespace {

// The rate is taken of each series, before any sum, so that a restart does not count as a fall. The sum stays
// within one scraper's series, and the highest of the scrapers is kept.
std::string LoadQuery(const EngineMetric& metric, const std::string& samples) {
  const std::string server = promql::LabelList(ServerLabels());
  return fmt::format("max by({})({} by({},{})({}({})))", server, metric.AddsUp() ? "sum" : "max", server,
                     promql::LabelList(metric.CopyLabels()),
                     IsCounter(metric.measure) ? "rate" : "avg_over_time", samples);
}

}  // namespace

Result<const PrometheusStore::Names*> PrometheusStore::PresentEngineMetrics(Time at) {
  if (const Names* known = FindOrNull(engine_metrics_, at)) return known;
  std::set<std::string_view> names;
  for (const EngineMetric& metric : EngineMetrics()) names.insert(metric.name);
  ASSIGN_OR_RETURN(Names present, ProbeNames({names.begin(), names.end()}, {at, at}));
  return &(engine_metrics_[at] = std::move(present));
}

Result<std::vector<LoadSeries>> PrometheusStore::ReadLoad(Measure measure, const Range& range) {
  ASSIGN_OR_RETURN(const Names* present, PresentEngineMetrics(range.end));
  LoadCollector collector;
  for (const EngineMetric& metric : EngineMetrics()) {
    if (metric.measure != measure || !Has(*present, metric.name)) continue;
    const std::string samples = Selecting(
        metric.name,
        metric.label.empty() ? "" : fmt::format("{}={}", metric.label, promql::Quote(metric.value)));
    const StepQuery query{
        .text = [&](std::string_view, const std::string& step) { return LoadQuery(metric, samples + step); },
        .max = false};
    ASSIGN_OR_RETURN(StepsByLabels answer, StepReader(*api_).Read(query, range));
    for (auto& [labels, steps] : answer) collector.Add(metric, labels, std::move(steps));
  }
  return std::move(collector).Take();
}

}  // namespace gpuplan
