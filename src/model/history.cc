#include "model/history.h"

#include <algorithm>

#include "base/numbers.h"

namespace gpuplan {

void StepBuilder::Add(Time time, double mean, double max) {
  if (time <= range_.start || time > range_.end) return;
  const Time end =
      range_.start + range_.step * DivideRoundingUp((time - range_.start).count(), range_.step.count());
  if (steps_.empty() || steps_.back().end != end) {
    steps_.push_back({end});
    count_ = 0;
  }
  steps_.back().mean += (mean - steps_.back().mean) / ++count_;
  steps_.back().max = std::max(steps_.back().max, max);
}

Range Range::Covering(Duration window, Time now, int steps) {
  using namespace std::chrono_literals;
  constexpr std::array<Duration, 9> kRoundSteps = {1min, 2min, 5min, 15min, 30min, 1h, 3h, 6h, 24h};
  const auto* enough = std::ranges::lower_bound(kRoundSteps, window / steps);
  const Duration step = enough == kRoundSteps.end() ? kRoundSteps.back() : *enough;
  const Time end = now - now.time_since_epoch() % step;
  const int64_t count = std::max<int64_t>(1, (window + step - 1ms) / step);
  return {.start = end - count * step, .end = end, .step = step};
}

}  // namespace gpuplan
