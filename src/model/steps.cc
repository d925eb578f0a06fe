#include "model/steps.h"

#include <algorithm>
#include <array>

namespace gpuplan {

void StepBuilder::Add(const Step& part) {
  if (!range_.Holds(part.end)) return;
  const Time end = range_.EndOf(range_.IndexOf(part.end));
  if (steps_.empty() || steps_.back().end != end) steps_.push_back({.end = end, .samples = 0});
  Step& step = steps_.back();
  step.samples += part.samples;
  step.mean +=
      (part.mean - step.mean) * static_cast<double>(part.samples) / static_cast<double>(step.samples);
  step.max = std::max(step.max, part.max);
}

std::vector<Step> Coarsened(const std::vector<Step>& steps, const Range& range) {
  StepBuilder builder(range);
  for (auto step = std::ranges::upper_bound(steps, range.start, {}, &Step::end);
       step != steps.end() && step->end <= range.end; ++step) {
    builder.Add(*step);
  }
  return std::move(builder).Take();
}

std::vector<Step> HighestOf(const std::vector<Step>& a, const std::vector<Step>& b) {
  std::vector<Step> all(a.size() + b.size());
  std::ranges::merge(a, b, all.begin(), {}, &Step::end, &Step::end);
  std::vector<Step> merged;
  for (const Step& step : all) {
    if (merged.empty() || merged.back().end != step.end) merged.push_back(step);
    Step& kept = merged.back();
    kept = {step.end, std::max(kept.mean, step.mean), std::max(kept.max, step.max),
            std::max(kept.samples, step.samples)};
  }
  return merged;
}

Range Range::Covering(Duration window, Time now, int steps) {
  using namespace std::chrono_literals;
  constexpr std::array<Duration, 9> kRoundSteps = {1min, 2min, 5min, 15min, 30min, 1h, 3h, 6h, 24h};
  const auto* enough = std::ranges::lower_bound(kRoundSteps, window / steps);
  const Duration step = enough == kRoundSteps.end() ? kRoundSteps.back() : *enough;
  const Time end = FloorTo(now, step);
  const int64_t count = std::max<int64_t>(1, (window + step - 1ms) / step);
  return {.start = end - count * step, .end = end, .step = step};
}

}  // namespace gpuplan
