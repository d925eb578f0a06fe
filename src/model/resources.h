#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "base/collections.h"
#include "base/limits.h"

namespace gpuplan {

// Amounts by resource name: CPU in millicores, all else in whole units.
using Resources = NameMap<int64_t>;

inline bool IsInMillicores(std::string_view name) { return name == "cpu" || name.ends_with(".cpu"); }

inline int64_t Amount(const Resources& resources, std::string_view name) {
  const int64_t* amount = FindOrNull(resources, name);
  return amount != nullptr ? *amount : 0;
}

// As Kubernetes writes it: 8, 7500m, 64Gi.
std::string AmountText(std::string_view name, int64_t amount);

// Sums and products stop at a bound, so that they cannot overflow.
inline int64_t Times(int64_t amount, int64_t count) {
  return count > 0 && amount > limits::kResourceAmount / count ? limits::kResourceAmount : amount * count;
}

inline void AddResources(Resources& sum, const Resources& more) {
  for (const auto& [name, amount] : more) sum[name] = std::min(sum[name] + amount, limits::kResourceAmount);
}

}  // namespace gpuplan
