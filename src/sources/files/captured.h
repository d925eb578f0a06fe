#pragma once

#include <vector>

#include "model/inputs.h"
#include "sources/history/metric_store.h"

namespace gpuplan {

// The signals of one cluster of a capture. It has them at several resolutions, and answers from the finest
// that reaches back far enough.
class CapturedHistory : public MetricStore {
 public:
  CapturedHistory(Readings latest, std::vector<Stretch> past, Time clock, bool clock_is_set)
      : latest_(std::move(latest)), past_(std::move(past)), clock_(clock), clock_is_set_(clock_is_set) {}

  [[nodiscard]] std::string Name() const override { return "the capture"; }
  Result<std::vector<Sample>> Latest(Signal signal, Time at) override;
  Result<std::vector<Series>> Read(Signal signal, const Range& range) override;
  // Its cluster was already picked out when it was made.
  Result<std::vector<Labels>> GpuLabels(Time /*at*/) override { return std::vector<Labels>(); }

 private:
  [[nodiscard]] const Stretch* BestFor(Signal signal, const Range& range) const;

  Readings latest_;
  std::vector<Stretch> past_;
  Time clock_;
  bool clock_is_set_;
};

}  // namespace gpuplan
