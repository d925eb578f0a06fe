#include "analysis/waste/resolution.h"

#include <algorithm>

namespace gpuplan {
namespace {

using namespace std::chrono_literals;

// Counted as devices times steps.
constexpr int64_t kMostPointsInAll = 1'500'000;
constexpr int64_t kMostPointsAtOnce = 250'000;

}  // namespace

Resolution::Resolution(const Cluster& cluster) {
  int64_t devices = 0;
  for (const Gpu& gpu : cluster.gpus) devices += std::max<int64_t>(1, std::ssize(gpu.slices));
  devices_ = std::max<int64_t>(devices, 1);
}

Duration Resolution::LedgerStep(Duration window) const {
  for (const Duration step : kLedgerSteps) {
    if (devices_ * (window / step) <= kMostPointsInAll) return step;
  }
  return kLedgerSteps.back();
}

Duration Resolution::FineSpan() const {
  return std::clamp<Duration>(
      std::chrono::floor<std::chrono::hours>(kMostPointsInAll / devices_ * kSpellStep), 3h, 24h);
}

Duration Resolution::Piece(Duration step) const {
  const Duration shortest = step > kSpellStep ? Duration(3h) : 5min;
  for (const Duration piece : std::array<Duration, 6>{24h, 12h, 6h, 3h, 1h, 15min}) {
    if (piece >= shortest && devices_ * (piece / step) <= kMostPointsAtOnce) return piece;
  }
  return shortest;
}

}  // namespace gpuplan
