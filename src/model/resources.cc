#include "model/resources.h"

#include <array>

#include <fmt/core.h>

#include "base/text.h"

namespace gpuplan {

std::string AmountText(std::string_view name, int64_t amount) {
  if (IsInMillicores(name)) {
    return amount % 1000 == 0 ? std::to_string(amount / 1000) : fmt::format("{}m", amount);
  }
  constexpr std::array kSuffixes = {"", "Ki", "Mi", "Gi", "Ti", "Pi"};
  const bool is_bytes = name.ends_with("memory") || name.ends_with("storage") || Contains(name, "hugepages-");
  size_t power = 0;
  for (; is_bytes && amount != 0 && amount % 1024 == 0 && power + 1 < kSuffixes.size(); ++power) {
    amount /= 1024;
  }
  return fmt::format("{}{}", amount, kSuffixes.at(power));
}

}  // namespace gpuplan
