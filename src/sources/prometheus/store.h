#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "formats/metrics/exporters.h"
#include "sources/history/metric_store.h"
#include "sources/prometheus/query_engine.h"

namespace gpuplan {

// History from PromQL. Queries only drop copies and reduce samples to steps, and none is per GPU or per pod.
class PrometheusStore : public MetricStore {
 public:
  using Metrics = std::vector<const GpuMetric*>;

  PrometheusStore(std::unique_ptr<QueryEngine> engine, std::string qps_query)
      : api_(std::move(engine)), qps_query_(std::move(qps_query)) {}

  [[nodiscard]] std::string Name() const override { return api_->Name(); }
  Result<std::vector<Sample>> Latest(Signal signal, Time at) override;
  Result<std::vector<Series>> Read(Signal signal, const Range& range, const Wanted& wanted) override;
  Result<std::vector<FactSeries>> ReadFacts(Fact fact, const Range& range, const Wanted& wanted) override;
  Result<std::vector<LoadSeries>> ReadLoad(Measure measure, const Range& range) override;
  Result<std::vector<CpuUse>> ReadCpuUse(const Range& range) override;

  Result<std::vector<Labels>> GpuLabels(Time at) override;
  std::vector<KnownAlert> AlertRules() override { return api_->AlertRules(); }
  std::vector<std::string> TakeWarnings() override { return api_->TakeWarnings(); }

  // The GPU metrics that have a series at `at`. Asked once, so that absent ones cost no query.
  Result<Metrics> PresentMetrics(Time at);

 private:
  using Names = std::vector<std::string_view>;

  [[nodiscard]] std::string Selecting(std::string_view metric, const std::string& matcher = "") const;
  Result<std::vector<RawSeries>> Ask(const std::string& query, Time at);
  Status AddLatest(const GpuMetric& metric, Time at, std::vector<Sample>& samples);
  // Those that have a series in the range, or at its end if it has no length.
  Result<Names> ProbeNames(const Names& candidates, const Range& range);
  Result<const Names*> PresentEngineMetrics(Time at);
  Result<Metrics> Probe(const Metrics& candidates, const Range& range);
  Result<Metrics> MetricsDuring(const Range& range);
  Result<std::vector<Sample>> RequestRate(Time at);
  Result<std::vector<Series>> PastRequestRate(const Range& range);
  // Adds up a query's series at each time, less copies and other clusters'.
  [[nodiscard]] std::map<std::optional<Time>, double> TotalRates(const std::vector<RawSeries>& all) const;

  std::unique_ptr<QueryEngine> api_;
  std::string qps_query_;
  std::pair<std::string, std::string> rate_source_;  // The name and query that gave the latest request rate.
  std::map<Time, Metrics> present_;
  std::map<Time, Names> engine_metrics_;
  std::map<Time, Metrics> past_;  // By day: those that are not present at the clock.
};

}  // namespace gpuplan
