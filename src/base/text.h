#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpuplan {

inline bool IsDigit(char c) { return c >= '0' && c <= '9'; }
inline bool IsLetter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
inline bool IsSpace(char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; }
inline bool Contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

std::string_view Trim(std::string_view text);
std::string Lower(std::string_view text);
std::string Upper(std::string_view text);
std::string ReplaceAll(std::string_view text, std::string_view from, std::string_view to);

// Keeps empty parts; empty text has no parts.
std::vector<std::string_view> Split(std::string_view text, char separator);
std::string Join(const std::vector<std::string>& parts, std::string_view separator);
// "a, b, c, +4" for long lists.
std::string JoinSome(const std::vector<std::string>& parts, size_t most = 3);

// Remove the affix and return true if it is there.
inline bool ConsumePrefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

inline bool ConsumeSuffix(std::string_view& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text.remove_suffix(suffix.size());
  return true;
}

// The whole text must be the number. ParseNumber refuses NaN and infinities.
std::optional<int64_t> ParseInteger(std::string_view text);
std::optional<double> ParseNumber(std::string_view text);
// A device's number: whole, not negative, and small.
std::optional<int> ParseIndex(std::string_view text);

// The start of untrusted text, on one line, for an error message.
std::string Excerpt(std::string_view text, size_t most = 60);

// `Did you mean "x"?` for the nearest of `choices`, or the list of them if none is near.
std::string Suggest(std::string_view typed, const std::vector<std::string>& choices);

bool IsNamespaceName(std::string_view text);

// One word for a POSIX shell.
std::string ShellQuote(std::string_view word);

// Orders runs of digits by value: node-2 before node-10.
bool NaturalLess(std::string_view a, std::string_view b);

}  // namespace gpuplan
