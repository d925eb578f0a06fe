#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "formats/metrics/raw_series.h"
#include "sources/history/metric_store.h"

namespace gpuplan {

// Answers from raw samples, by doing here what PromQL does in a Prometheus. For files and the demo.
class SampleStore : public MetricStore {
 public:
  Result<std::vector<Sample>> Latest(Signal signal, Time at) final;
  Result<std::vector<Series>> Read(Signal signal, const Range& range, const Wanted& wanted) final;
  Result<std::vector<FactSeries>> ReadFacts(Fact fact, const Range& range, const Wanted& wanted) final;
  Result<std::vector<LoadSeries>> ReadLoad(Measure measure, const Range& range) override;
  Result<std::vector<CpuUse>> ReadCpuUse(const Range& range) override;
  Result<std::vector<Labels>> GpuLabels(Time at) final;

 protected:
  // `current_after` is when the samples that describe the present begin. A sample with no time always does.
  using Visit = std::function<void(const RawSeries& series, Time current_after)>;

  // Must give at least the samples in (from, to], in order of time; it may give more.
  virtual void ForEachSeries(std::string_view metric, Time from, Time to, const Visit& visit) const = 0;

 private:
  void ForEachSelected(std::string_view metric, Time from, Time to, const Visit& visit) const;
  [[nodiscard]] std::vector<Sample> RequestRate(Time at) const;
  [[nodiscard]] std::vector<FactSeries> Reduce(Fact fact, const Range& range) const;
  [[nodiscard]] std::vector<FactSeries> RequestedShares(const Range& range) const;
};

}  // namespace gpuplan
