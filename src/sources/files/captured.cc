#include "sources/files/captured.h"

#include <algorithm>
#include <tuple>

namespace gpuplan {

const Stretch* CapturedHistory::BestFor(Signal signal, const Range& range) const {
  const auto shortfall = [&](const Stretch& stretch) {
    const Range& has = stretch.range;
    const bool is_exact = has.step == range.step && has.start <= range.start;
    return std::tuple(stretch.signal != signal, !is_exact, std::max(has.start, range.start), has.step);
  };
  const auto best = std::ranges::min_element(past_, {}, shortfall);
  return best != past_.end() && best->signal == signal ? &*best : nullptr;
}

// Before the moment of the capture, the mean of the step that holds `at` stands in for a sample.
Result<std::vector<Sample>> CapturedHistory::Latest(Signal signal, Time at) {
  if (!clock_is_set_ || at >= std::chrono::floor<std::chrono::seconds>(clock_)) {
    const std::vector<Sample>* samples = FindOrNull(latest_, signal);
    return samples != nullptr && (!clock_is_set_ || at - clock_ < kLookBack) ? *samples
                                                                             : std::vector<Sample>();
  }
  std::vector<Sample> samples;
  const Stretch* stretch = BestFor(signal, {at - Duration(1), at, Duration(1)});
  if (stretch == nullptr) return samples;
  const bool is_code = signal >= Signal::kClockEvents && signal < Signal::kRequestsPerSecond;
  for (const Series& series : stretch->series) {
    const auto step = std::ranges::lower_bound(series.steps, at, {}, &Step::end);
    if (step != series.steps.end() && step->end - stretch->range.step < at) {
      samples.push_back({series.subject, at, is_code ? step->max : step->mean});
    }
  }
  return samples;
}

Result<std::vector<Series>> CapturedHistory::Read(Signal signal, const Range& range) {
  std::vector<Series> all;
  const Stretch* stretch = BestFor(signal, range);
  if (stretch == nullptr) return all;
  for (const Series& series : stretch->series) {
    StepBuilder steps(range);
    for (const Step& step : series.steps) steps.Add(step.end, step.mean, step.max);
    if (std::vector<Step> built = std::move(steps).Take(); !built.empty()) {
      all.push_back({series.subject, std::move(built)});
    }
  }
  return all;
}

}  // namespace gpuplan
