#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/result.h"

namespace gpuplan {

// A Kubernetes quantity ("1k", "1.5Gi", "250m", "1e3") in units of 10^-decimals, rounded away from zero
// as Kubernetes does and capped at the range of int64.
std::optional<int64_t> ParseQuantity(std::string_view text, int decimals = 0);

// "30%" as 0.3. A bare number is refused, since 30 and 0.3 are both used for it.
Result<double> ParsePercent(std::string_view text);

// The price of an hour.
Result<double> ParsePrice(std::string_view text);

}  // namespace gpuplan
