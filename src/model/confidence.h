#pragma once

#include <array>

namespace gpuplan {

enum class Confidence { kLow, kMedium, kHigh };
constexpr auto NamesOf(Confidence) { return std::array{"low", "medium", "high"}; }

}  // namespace gpuplan
