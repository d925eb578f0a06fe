#include "sources/files/captured.h"

#include <algorithm>
#include <tuple>

namespace gpuplan {
namespace {

template <typename AnyStretch>
const AnyStretch* BestFor(const std::vector<AnyStretch>* stretches, const Range& range) {
  if (stretches == nullptr) return nullptr;
  const auto shortfall = [&](const AnyStretch& stretch) {
    const Range& has = stretch.range;
    const bool is_exact = has.step == range.step && has.start <= range.start;
    return std::tuple(!is_exact, std::max(has.start, range.start), has.step);
  };
  return &*std::ranges::min_element(*stretches, {}, shortfall);
}

template <typename AnyStretch>
auto SeriesOver(const std::vector<AnyStretch>* stretches, const Range& range) {
  decltype(AnyStretch::series) all;
  const AnyStretch* stretch = BestFor(stretches, range);
  if (stretch == nullptr) return all;
  for (const auto& series : stretch->series) {
    std::vector<Step> steps = Coarsened(series.steps, range);
    if (!steps.empty()) all.push_back({series.subject, std::move(steps)});
  }
  return all;
}

}  // namespace

CapturedHistory::CapturedHistory(ClusterInputs& cluster, Time clock, bool clock_is_set)
    : latest_(std::move(cluster.latest)),
      cpu_(std::move(cluster.cpu)),
      clock_(clock),
      clock_is_set_(clock_is_set) {
  for (Stretch& stretch : cluster.past) past_[stretch.signal].push_back(std::move(stretch));
  for (FactStretch& stretch : cluster.facts) facts_[stretch.fact].push_back(std::move(stretch));
  for (LoadStretch& stretch : cluster.load) load_[stretch.measure].push_back(std::move(stretch));
}

// Before the moment of the capture, the mean of the step that holds `at` stands in for a sample.
Result<std::vector<Sample>> CapturedHistory::Latest(Signal signal, Time at) {
  if (!clock_is_set_ || at >= std::chrono::floor<std::chrono::seconds>(clock_)) {
    const std::vector<Sample>* samples = FindOrNull(latest_, signal);
    return samples != nullptr && (!clock_is_set_ || at - clock_ < kLookBack) ? *samples
                                                                             : std::vector<Sample>();
  }
  std::vector<Sample> samples;
  const Duration minute = std::chrono::minutes(1);  // A shorter step is often empty.
  const Stretch* stretch = BestFor(FindOrNull(past_, signal), {at - minute, at, Duration(1)});
  if (stretch == nullptr) return samples;
  const bool is_code = signal >= Signal::kClockEvents && signal < Signal::kRequestsPerSecond;
  for (const Series& series : stretch->series) {
    const auto step = std::ranges::lower_bound(series.steps, at, {}, &Step::end);
    if (step != series.steps.end() && step->end - std::max(stretch->range.step, minute) < at) {
      samples.push_back({series.subject, at, is_code ? step->max : step->mean});
    }
  }
  return samples;
}

Result<std::vector<Series>> CapturedHistory::Read(Signal signal, const Range& range,
                                                  const Wanted& /*wanted*/) {
  return SeriesOver(FindOrNull(past_, signal), range);
}

Result<std::vector<FactSeries>> CapturedHistory::ReadFacts(Fact fact, const Range& range,
                                                           const Wanted& /*wanted*/) {
  return SeriesOver(FindOrNull(facts_, fact), range);
}

Result<std::vector<CpuUse>> CapturedHistory::ReadCpuUse(const Range& range) {
  const auto stretch = std::ranges::find_if(cpu_, [&](const CpuStretch& each) {
    return each.range.step == range.step && std::chrono::abs(each.range.end - range.end) <= kLookBack;
  });
  return stretch != cpu_.end() ? stretch->series : std::vector<CpuUse>();
}

Result<std::vector<LoadSeries>> CapturedHistory::ReadLoad(Measure measure, const Range& range) {
  return SeriesOver(FindOrNull(load_, measure), range);
}

}  // namespace gpuplan
