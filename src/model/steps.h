#pragma once

#include <cstdint>
#include <vector>

#include "base/time.h"

// Samples, reduced to a regular grid.
namespace gpuplan {

// The samples in (end - step, end].
struct Step {
  Time end;
  double mean = 0;
  double max = 0;
  int64_t samples = 1;
};

// Steps that end at start + step, start + 2 step, ... end.
struct Range {
  Time start;
  Time end;
  Duration step{};

  // About `steps` round steps that cover `window`. They end on multiples of the step, at or before `now`,
  // so that query frontends can cache them.
  static Range Covering(Duration window, Time now, int steps);

  [[nodiscard]] size_t Count() const { return static_cast<size_t>((end - start) / step); }
  [[nodiscard]] bool Holds(Time step_end) const { return step_end > start && step_end <= end; }
  [[nodiscard]] size_t IndexOf(Time time) const {
    return static_cast<size_t>((time - start - Duration(1)) / step);
  }
  [[nodiscard]] Time EndOf(size_t index) const { return start + step * static_cast<int64_t>(index + 1); }

  auto operator<=>(const Range&) const = default;
};

// Reduces samples, or finer steps, to the steps of a range. They must come in order.
class StepBuilder {
 public:
  explicit StepBuilder(const Range& range) : range_(range) {}

  void Add(const Step& part);
  std::vector<Step> Take() && { return std::move(steps_); }

 private:
  Range range_;
  std::vector<Step> steps_;
};

std::vector<Step> Coarsened(const std::vector<Step>& steps, const Range& range);

// Two copies of one series as one: each figure is the higher of the two.
std::vector<Step> HighestOf(const std::vector<Step>& a, const std::vector<Step>& b);

}  // namespace gpuplan
