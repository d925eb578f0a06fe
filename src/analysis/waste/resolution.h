#pragma once

#include <array>
#include <cstdint>

#include "model/fleet.h"

// How finely a cluster's history is read. A larger cluster gets coarser steps, so that the load on its store
// and our memory stay bounded. `capture` keeps the same steps, and so gives the same figures.
namespace gpuplan {

constexpr std::chrono::seconds kSpellStep{30};
constexpr std::chrono::days kLongestSpell{14};
constexpr std::array<Duration, 3> kLedgerSteps = {std::chrono::minutes(5), std::chrono::minutes(15),
                                                  std::chrono::hours(1)};

class Resolution {
 public:
  explicit Resolution(const Cluster& cluster);

  [[nodiscard]] Duration LedgerStep(Duration window) const;
  // How far back idle spells are followed in steps of kSpellStep.
  [[nodiscard]] Duration FineSpan() const;
  // How much is read and held at once. It divides a day.
  [[nodiscard]] Duration Piece(Duration step) const;

 private:
  int64_t devices_ = 1;
};

}  // namespace gpuplan
