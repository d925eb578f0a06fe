#pragma once

#include <vector>

#include "model/inputs.h"
#include "sources/history/metric_store.h"

namespace gpuplan {

// The signals and facts of one cluster of a capture. It has them at several resolutions, and answers from the
// finest that reaches back far enough.
class CapturedHistory : public MetricStore {
 public:
  // Takes the measurements out of `cluster`.
  CapturedHistory(ClusterInputs& cluster, Time clock, bool clock_is_set);

  [[nodiscard]] std::string Name() const override { return "the capture"; }
  Result<std::vector<Sample>> Latest(Signal signal, Time at) override;
  Result<std::vector<Series>> Read(Signal signal, const Range& range, const Wanted& wanted) override;
  Result<std::vector<FactSeries>> ReadFacts(Fact fact, const Range& range, const Wanted& wanted) override;
  Result<std::vector<LoadSeries>> ReadLoad(Measure measure, const Range& range) override;

  // It has only the windows that were read when it was made.
  Result<std::vector<CpuUse>> ReadCpuUse(const Range& range) override;

  // Its cluster was already picked out when it was made.
  Result<std::vector<Labels>> GpuLabels(Time /*at*/) override { return std::vector<Labels>(); }

 private:
  Readings latest_;
  std::map<Signal, std::vector<Stretch>> past_;
  std::map<Fact, std::vector<FactStretch>> facts_;
  std::map<Measure, std::vector<LoadStretch>> load_;
  std::vector<CpuStretch> cpu_;
  Time clock_;
  bool clock_is_set_;
};

}  // namespace gpuplan
