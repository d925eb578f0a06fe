#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace gpuplan {

// Ignores white space, as kubectl does.
std::optional<std::string> DecodeBase64(std::string_view text);
std::string EncodeBase64(std::string_view bytes);

// For a path segment, a query value or a form field.
std::string PercentEncode(std::string_view text);
// For a query. A % that no two hex digits follow stays, so that growth=30% works as typed.
std::string PercentDecode(std::string_view text);

// Replaces each byte that is not part of a valid character with U+FFFD.
std::string ValidUtf8(std::string_view text);

}  // namespace gpuplan
