#pragma once

#include <cmath>
#include <cstdint>
#include <optional>

namespace gpuplan {

// Figures this close are equal: 12 / 16 * (4 / 3) must not count as over 100%.
constexpr double kTolerance = 1e-9;

inline int64_t DivideRoundingUp(int64_t count, int64_t by) { return count / by + (count % by > 0 ? 1 : 0); }

inline int64_t RoundUp(double value) { return static_cast<int64_t>(std::ceil(value - kTolerance)); }

// Empty when there is no whole to be a share of.
template <typename Part, typename Whole>
std::optional<double> ShareOf(Part part, Whole whole) {
  if (whole <= 0) return std::nullopt;
  return static_cast<double>(part) / static_cast<double>(whole);
}

// A weighted mean that stays empty until something is added.
class Mean {
 public:
  void Add(double value, double weight = 1) {
    sum_ += value * weight;
    weight_ += weight;
  }
  [[nodiscard]] std::optional<double> Value() const { return ShareOf(sum_, weight_); }

 private:
  double sum_ = 0;
  double weight_ = 0;
};

}  // namespace gpuplan
