#include "base/quantity.h"

#include <algorithm>
#include <array>
#include <limits>
#include <string>

#include "base/text.h"

namespace gpuplan {
namespace {

struct Scale {
  int64_t power_of_ten = 0;
  size_t power_of_1024 = 0;
};

std::optional<Scale> ParseScale(std::string_view suffix) {
  constexpr std::array<std::string_view, 10> kDecimal = {"n", "u", "m", "", "k", "M", "G", "T", "P", "E"};
  constexpr std::array<std::string_view, 6> kBinary = {"Ki", "Mi", "Gi", "Ti", "Pi", "Ei"};
  if (const auto* at = std::ranges::find(kDecimal, suffix); at != kDecimal.end()) {
    return Scale{.power_of_ten = 3 * (at - kDecimal.begin() - 3)};
  }
  if (const auto* at = std::ranges::find(kBinary, suffix); at != kBinary.end()) {
    return Scale{.power_of_1024 = static_cast<size_t>(at - kBinary.begin() + 1)};
  }
  if (!ConsumePrefix(suffix, "e") && !ConsumePrefix(suffix, "E")) return std::nullopt;
  const std::optional<int64_t> exponent = ParseInteger(suffix);
  if (!exponent) return std::nullopt;
  return Scale{.power_of_ten = std::clamp<int64_t>(*exponent, -1000, 1000)};
}

// Working on the digits keeps every result exact, which neither double nor int64 would.
void MultiplyBy1024(std::string& digits) {
  int carry = 0;
  for (size_t i = digits.size(); i-- > 0;) {
    carry += (digits[i] - '0') * 1024;
    digits[i] = static_cast<char>('0' + carry % 10);
    carry /= 10;
  }
  digits.insert(0, std::to_string(carry));
}

int64_t ShiftRoundingUp(std::string digits, int64_t power_of_ten) {
  constexpr int64_t kMost = std::numeric_limits<int64_t>::max();
  if (power_of_ten > 0) digits.append(static_cast<size_t>(power_of_ten), '0');
  const size_t dropped = std::min(digits.size(), static_cast<size_t>(std::max<int64_t>(0, -power_of_ten)));
  const size_t kept = digits.size() - dropped;
  const bool has_fraction = digits.find_first_not_of('0', kept) != std::string::npos;
  const int64_t whole = kept == 0 ? 0 : ParseInteger({digits.data(), kept}).value_or(kMost);
  return has_fraction && whole < kMost ? whole + 1 : whole;
}

}  // namespace

std::optional<int64_t> ParseQuantity(std::string_view text, int decimals) {
  if (const std::optional<int64_t> whole = decimals == 0 ? ParseInteger(text) : std::nullopt) return whole;
  const bool negative = ConsumePrefix(text, "-");
  if (!negative) ConsumePrefix(text, "+");
  std::string digits;
  int64_t power_of_ten = decimals;
  for (bool after_point = false; !text.empty(); text.remove_prefix(1)) {
    if (IsDigit(text.front())) {
      digits += text.front();
      if (after_point) --power_of_ten;
    } else if (text.front() == '.' && !after_point) {
      after_point = true;
    } else {
      break;
    }
  }
  const std::optional<Scale> scale = ParseScale(text);
  if (digits.empty() || !scale) return std::nullopt;
  for (size_t i = 0; i < scale->power_of_1024; ++i) MultiplyBy1024(digits);
  const int64_t size = ShiftRoundingUp(std::move(digits), power_of_ten + scale->power_of_ten);
  return negative ? -size : size;
}

Result<double> ParsePercent(std::string_view text) {
  std::string_view number = Trim(text);
  const bool has_sign = ConsumeSuffix(number, "%");
  const std::optional<double> value = ParseNumber(Trim(number));
  if (!value) return BadInput(fmt::format("\"{}\" is not a percentage", Excerpt(text)), "Write it as 30%.");
  if (!has_sign) {
    return BadInput(fmt::format("\"{}\" is ambiguous", number),
                    fmt::format("Write {:g}% or {:g}%, whichever you mean.", *value, *value * 100));
  }
  return *value / 100;
}

Result<double> ParsePrice(std::string_view text) {
  const std::optional<double> price = ParseNumber(Trim(text));
  if (price && *price >= 0 && *price <= 1e8) return *price;
  return BadInput(fmt::format("\"{}\" is not a price", Excerpt(text)),
                  "Give the price of one GPU for an hour as a plain number, such as 2.5.");
}

}  // namespace gpuplan
