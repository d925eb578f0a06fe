#include "model/history.h"

#include <algorithm>

namespace gpuplan {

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
