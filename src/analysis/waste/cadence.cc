#include "analysis/waste/cadence.h"

#include <algorithm>

#include "base/numbers.h"

namespace gpuplan {

const Step* StepAt(const std::vector<Step>& steps, Time end) {
  if (steps.empty() || end < steps.front().end || end > steps.back().end) return nullptr;
  const Step& step = *std::ranges::lower_bound(steps, end, {}, &Step::end);
  return step.end == end ? &step : nullptr;
}

void Cadence::Observe(const std::vector<Step>& steps, Duration step) {
  for (size_t i = 0; i < steps.size(); ++i) {
    most_ = std::max(most_, steps[i].samples);
    if (i > 0 && i + 1 < steps.size() && steps[i + 1].end - steps[i - 1].end == 2 * step) {
      ++inner_steps_[steps[i].samples];
    }
  }
}

std::optional<double> Cadence::Usual() const {
  int64_t left = 0;
  for (const auto& [samples, steps] : inner_steps_) left += steps;
  for (const auto& [samples, steps] : inner_steps_) {
    left -= 2 * steps;
    if (left < 0) return samples;
  }
  return std::nullopt;
}

std::vector<double> Presence(std::vector<double> shares, double tolerance) {
  for (size_t i = 0; i < shares.size(); ++i) {
    const bool is_inner = (i == 0 || shares[i - 1] > 0) && (i + 1 == shares.size() || shares[i + 1] > 0);
    if (shares[i] > 1 || (shares[i] > 0 && is_inner && shares[i] + tolerance >= 1 - kTolerance)) {
      shares[i] = 1;
    }
  }
  return shares;
}

}  // namespace gpuplan
