#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "model/steps.h"

// How much of a step a series was there for, going by its number of samples.
namespace gpuplan {

// Null if the series has no samples in that step.
const Step* StepAt(const std::vector<Step>& steps, Time end);

// Finds how many samples a whole step has. The scrape interval is in no input.
class Cadence {
 public:
  void Observe(const std::vector<Step>& steps, Duration step);

  // The median over steps that have both neighbours. Empty if none has.
  [[nodiscard]] std::optional<double> Usual() const;
  // The same, or else the most that any step had.
  [[nodiscard]] double UsualOrMost() const { return Usual().value_or(static_cast<double>(most_)); }

 private:
  std::map<int64_t, int64_t> inner_steps_;  // By their number of samples.
  int64_t most_ = 1;
};

// `shares` are each step's samples over the usual number. Scrapes jitter, and their interval need not divide
// the step, so a step between two others is whole if it lacks no more than `tolerance`.
std::vector<double> Presence(std::vector<double> shares, double tolerance);

}  // namespace gpuplan
