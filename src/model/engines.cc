#include "model/engines.h"

#include <algorithm>

#include "base/text.h"

namespace gpuplan {

Range LoadRange(Duration window, Time clock, int steps) {
  const Duration step =
      std::max<Duration>(Range::Covering(window, clock, steps).step, std::chrono::minutes(5));
  return {clock - step * std::max<int64_t>(1, (window + step - Duration(1)) / step), clock, step};
}

std::string_view WorkloadOfPodName(std::string_view pod) {
  constexpr size_t kSuffixLength = 5;
  constexpr size_t kLongestHash = 10;
  const auto take_last_part = [&] {
    const size_t dash = pod.rfind('-');
    const std::string_view part = dash == std::string_view::npos ? "" : pod.substr(dash + 1);
    pod = pod.substr(0, dash == std::string_view::npos ? 0 : dash);
    return part;
  };
  const std::string_view suffix = take_last_part();
  if (suffix.size() != kSuffixLength) return ParseIndex(suffix) ? pod : "";
  const std::string_view hash = take_last_part();
  return hash.size() >= kSuffixLength && hash.size() <= kLongestHash ? pod : "";
}

}  // namespace gpuplan
