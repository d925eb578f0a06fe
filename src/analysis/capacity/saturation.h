#pragma once

#include <span>
#include <vector>

#include "analysis/capacity/steps.h"

// What a history shows without any extrapolation. The steps are in order of load.
namespace gpuplan::capacity {

// The highest rate that several steps served without a queue, or 0.
double ServedRate(std::span<const Step> steps);

// The steps in which a queue stood while throughput was flat at its top. Empty if it was never saturated.
std::vector<Step> SaturatedSteps(std::span<const Step> steps, double served);

}  // namespace gpuplan::capacity
