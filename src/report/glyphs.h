#pragma once

#include <string>
#include <string_view>
#include <vector>

// Text as a terminal shows it.
namespace gpuplan {

// Valid UTF-8 in which control characters and bidirectional overrides are spelled out, as \x1b or \u202e.
std::string Printable(std::string_view text);

// The rest take printable text. Wide characters count as two columns.
size_t DisplayWidth(std::string_view text);

// Cuts from the middle, since generated names differ at their end.
std::string Shorten(std::string_view text, size_t width);

// Breaks at spaces, and inside a word only if it is longer than a line.
std::vector<std::string> Wrap(std::string_view text, size_t width);

}  // namespace gpuplan
