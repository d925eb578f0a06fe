#pragma once

#include <span>
#include <vector>

#include "analysis/cpu/frames.h"

namespace gpuplan::cpu {

// Shares are of all the stacks that are not idle.
struct Call {
  FunctionId function = 0;
  int depth = 0;
  double self = 0;
  double total = 0;
  double base = 0;  // Its total in the baseline, on the same scale.
  bool is_hot = false;
};

// Callers come before what they call, the heaviest first. Calls too small to draw are left out, and a
// function that calls itself is one call. `base_scale` turns a value of `base` into a share.
std::vector<Call> CallTree(const Frames& frames, std::span<const Judged> stacks, std::span<const Judged> base,
                           double base_scale);

struct FunctionShare {
  FunctionId function = 0;
  double self = 0;
  double total = 0;  // Once for a sample, however often the function is on its stack.
};

// As in the files: no frame is skipped or credited to another. By self share, then by name.
std::vector<FunctionShare> RawFunctions(const Symbols& symbols, const std::vector<const Profile*>& profiles);

double BusyValue(std::span<const Judged> stacks);

}  // namespace gpuplan::cpu
