#include "base/text.h"

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <numeric>

#include <fmt/core.h>

namespace gpuplan {
namespace {

size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char from : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j) {
      const size_t replaced = diagonal + (from == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

template <typename Number>
std::optional<Number> ParseWhole(std::string_view text) {
  if (ConsumePrefix(text, "+") && text.starts_with('-')) return std::nullopt;
  Number value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return value;
}

#ifndef __cpp_lib_to_chars
// libc++ has no from_chars for doubles. strtod also takes blanks and hexadecimal; the locale is always "C".
template <>
std::optional<double> ParseWhole(std::string_view text) {
  if (text.empty() || text.find_first_not_of("0123456789+-.eE") != std::string_view::npos)
    return std::nullopt;
  const std::string terminated(text);
  char* end = nullptr;
  errno = 0;
  const double value = std::strtod(terminated.c_str(), &end);
  if (*end != 0 || (errno == ERANGE && value == 0)) return std::nullopt;
  return value;
}
#endif

size_t LeadingDigits(std::string_view text) {
  return static_cast<size_t>(std::ranges::find_if_not(text, IsDigit) - text.begin());
}

}  // namespace

std::string_view Trim(std::string_view text) {
  while (!text.empty() && IsSpace(text.front())) text.remove_prefix(1);
  while (!text.empty() && IsSpace(text.back())) text.remove_suffix(1);
  return text;
}

std::string Lower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

std::string Upper(std::string_view text) {
  std::string upper(text);
  for (char& c : upper) {
    if (c >= 'a' && c <= 'z') c = static_cast<char>(c - 'a' + 'A');
  }
  return upper;
}

std::string ReplaceAll(std::string_view text, std::string_view from, std::string_view to) {
  std::string replaced;
  for (size_t at = text.find(from); at != std::string_view::npos; at = text.find(from)) {
    replaced.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return replaced.append(text);
}

std::vector<std::string_view> Split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  if (text.empty()) return parts;
  for (size_t at = text.find(separator); at != std::string_view::npos; at = text.find(separator)) {
    parts.push_back(text.substr(0, at));
    text.remove_prefix(at + 1);
  }
  parts.push_back(text);
  return parts;
}

std::string Join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string joined;
  for (size_t i = 0; i < parts.size(); ++i) joined.append(i > 0 ? separator : "").append(parts[i]);
  return joined;
}

std::string JoinSome(const std::vector<std::string>& parts, size_t most) {
  if (parts.size() <= most + 1) return Join(parts, ", ");
  const std::vector<std::string> shown(parts.begin(), parts.begin() + static_cast<ptrdiff_t>(most));
  return fmt::format("{}, +{}", Join(shown, ", "), parts.size() - most);
}

std::optional<int64_t> ParseInteger(std::string_view text) { return ParseWhole<int64_t>(text); }

std::optional<double> ParseNumber(std::string_view text) {
  const std::optional<double> value = ParseWhole<double>(text);
  return value && std::isfinite(*value) ? value : std::nullopt;
}

std::optional<int> ParseIndex(std::string_view text) {
  constexpr int64_t kMost = 1 << 20;
  const std::optional<int64_t> number = ParseInteger(text);
  return number && *number >= 0 && *number < kMost ? std::optional(static_cast<int>(*number)) : std::nullopt;
}

std::string Excerpt(std::string_view text, size_t most) {
  std::string excerpt;
  for (const char c : Trim(text)) {
    const bool continues_character = (static_cast<unsigned char>(c) & 0xC0) == 0x80;
    if (excerpt.size() >= (continues_character ? most + 3 : most)) return excerpt + "...";
    if (!IsSpace(c)) {
      excerpt += c;
    } else if (!excerpt.ends_with(' ')) {
      excerpt += ' ';
    }
  }
  return excerpt;
}

std::string Suggest(std::string_view typed, const std::vector<std::string>& choices) {
  if (choices.empty()) return "";
  const auto distance = [&](const std::string& choice) { return EditDistance(Lower(typed), Lower(choice)); };
  const std::string& nearest = *std::ranges::min_element(choices, {}, distance);
  if (distance(nearest) <= std::max<size_t>(2, typed.size() / 3) && distance(nearest) < typed.size()) {
    return fmt::format("Did you mean \"{}\"?", nearest);
  }
  return fmt::format("Choose from: {}.", JoinSome(choices, 15));
}

bool IsNamespaceName(std::string_view text) {
  const auto belongs = [](char c) { return (c >= 'a' && c <= 'z') || IsDigit(c) || c == '-'; };
  return !text.empty() && text.size() < 64 && text.front() != '-' && text.back() != '-' &&
         std::ranges::all_of(text, belongs);
}

std::string ShellQuote(std::string_view word) {
  const auto is_plain = [](char c) { return IsLetter(c) || IsDigit(c) || Contains("%+,-./:=@_", {&c, 1}); };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return std::string(word);
  return "'" + ReplaceAll(word, "'", "'\\''") + "'";
}

bool NaturalLess(std::string_view a, std::string_view b) {
  while (!a.empty() && !b.empty()) {
    const size_t a_digits = LeadingDigits(a);
    const size_t b_digits = LeadingDigits(b);
    const bool both_numbers = a_digits > 0 && b_digits > 0;
    if (both_numbers && a_digits != b_digits) return a_digits < b_digits;
    const size_t length = both_numbers ? a_digits : 1;
    if (const int order = a.compare(0, length, b, 0, length); order != 0) return order < 0;
    a.remove_prefix(length);
    b.remove_prefix(length);
  }
  return a.size() < b.size();
}

}  // namespace gpuplan
