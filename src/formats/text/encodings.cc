#include "formats/text/encodings.h"

#include <charconv>
#include <cstdint>

#include <fmt/core.h>
#include <utf8proc.h>

#include "base/text.h"

namespace gpuplan {
namespace {

constexpr std::string_view kBase64Digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

}  // namespace

std::optional<std::string> DecodeBase64(std::string_view text) {
  std::string bytes;
  size_t bits = 0;
  int count = 0;
  for (const char c : text) {
    if (IsSpace(c) || c == '=') continue;
    const size_t digit = kBase64Digits.find(c);
    if (digit == std::string_view::npos) return std::nullopt;
    bits = bits << 6 | digit;
    count += 6;
    if (count < 8) continue;
    count -= 8;
    bytes += static_cast<char>(bits >> count & 0xFF);
  }
  return bytes;
}

std::string EncodeBase64(std::string_view bytes) {
  std::string text;
  size_t bits = 0;
  int count = 0;
  for (const char c : bytes) {
    bits = bits << 8 | static_cast<unsigned char>(c);
    for (count += 8; count >= 6; count -= 6) text += kBase64Digits[bits >> (count - 6) & 0x3F];
  }
  if (count > 0) text += kBase64Digits[bits << (6 - count) & 0x3F];
  return text.append((4 - text.size() % 4) % 4, '=');
}

std::string PercentEncode(std::string_view text) {
  std::string encoded;
  for (const char c : text) {
    if (IsLetter(c) || IsDigit(c) || Contains("-._~", {&c, 1})) {
      encoded += c;
    } else {
      encoded += fmt::format("%{:02X}", static_cast<unsigned char>(c));
    }
  }
  return encoded;
}

std::string PercentDecode(std::string_view text) {
  std::string decoded;
  while (!text.empty()) {
    const std::string_view digits = text.substr(1, 2);
    unsigned char byte = 0;
    const bool is_escape = text.front() == '%' && digits.size() == 2 &&
                           std::from_chars(digits.begin(), digits.end(), byte, 16).ptr == digits.end();
    decoded += is_escape ? static_cast<char>(byte) : (text.front() == '+' ? ' ' : text.front());
    text.remove_prefix(is_escape ? 3 : 1);
  }
  return decoded;
}

std::string ValidUtf8(std::string_view text) {
  std::string valid;
  valid.reserve(text.size());
  while (!text.empty()) {
    utf8proc_int32_t code_point = 0;
    const auto length =
        utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()), std::ssize(text), &code_point);
    valid += length > 0 ? text.substr(0, static_cast<size_t>(length)) : "\uFFFD";
    text.remove_prefix(length > 0 ? static_cast<size_t>(length) : 1);
  }
  return valid;
}

}  // namespace gpuplan
