#include "report/glyphs.h"

#include <algorithm>

#include <fmt/core.h>
#include <utf8proc.h>

#include "base/text.h"
#include "formats/text/encodings.h"

namespace gpuplan {
namespace {

struct Glyph {
  std::string_view bytes;
  utf8proc_int32_t code = 0;

  [[nodiscard]] size_t Width() const { return static_cast<size_t>(utf8proc_charwidth(code)); }
};

std::vector<Glyph> GlyphsOf(std::string_view text) {
  std::vector<Glyph> glyphs;
  glyphs.reserve(text.size());
  while (!text.empty()) {
    Glyph& glyph = glyphs.emplace_back();
    const auto length =
        utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()), std::ssize(text), &glyph.code);
    glyph.bytes = text.substr(0, length > 0 ? static_cast<size_t>(length) : 1);
    text.remove_prefix(glyph.bytes.size());
  }
  return glyphs;
}

bool IsPlainAscii(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
}

// How many bytes of the glyphs from `begin` fit in `width` columns.
template <typename Iterator>
size_t BytesThatFit(Iterator begin, const Iterator& end, size_t width) {
  size_t bytes = 0;
  for (; begin != end && begin->Width() <= width; ++begin) {
    width -= begin->Width();
    bytes += begin->bytes.size();
  }
  return bytes;
}

}  // namespace

std::string Printable(std::string_view text) {
  if (IsPlainAscii(text)) return std::string(text);
  const std::string valid = ValidUtf8(text);
  std::string printable;
  for (const Glyph& glyph : GlyphsOf(valid)) {
    const bool reorders =
        (glyph.code >= 0x2028 && glyph.code <= 0x202E) || (glyph.code >= 0x2066 && glyph.code <= 0x2069);
    if (utf8proc_category(glyph.code) == UTF8PROC_CATEGORY_CC) {
      printable += fmt::format("\\x{:02x}", glyph.code);
    } else {
      printable += reorders ? fmt::format("\\u{:04x}", glyph.code) : std::string(glyph.bytes);
    }
  }
  return printable;
}

size_t DisplayWidth(std::string_view text) {
  if (IsPlainAscii(text)) return text.size();
  size_t width = 0;
  for (const Glyph& glyph : GlyphsOf(text)) width += glyph.Width();
  return width;
}

std::string Shorten(std::string_view text, size_t width) {
  if (DisplayWidth(text) <= width) return std::string(text);
  if (width == 0) return "";
  const std::vector<Glyph> glyphs = GlyphsOf(text);
  const size_t tail_width = (width - 1) / 2;
  const size_t head = BytesThatFit(glyphs.begin(), glyphs.end(), width - 1 - tail_width);
  const size_t tail = BytesThatFit(glyphs.rbegin(), glyphs.rend(), tail_width);
  return fmt::format("{}…{}", text.substr(0, head), text.substr(text.size() - tail));
}

std::vector<std::string> Wrap(std::string_view text, size_t width) {
  width = std::max<size_t>(width, 2);
  std::vector<std::string> lines(1);
  for (const std::string_view word : Split(text, ' ')) {
    if (!lines.back().empty() && DisplayWidth(lines.back()) + 1 + DisplayWidth(word) > width) {
      lines.emplace_back();
    }
    if (!lines.back().empty()) lines.back() += ' ';
    size_t used = 0;
    for (const Glyph& glyph : GlyphsOf(word)) {
      used += glyph.Width();
      if (used > width) {
        lines.emplace_back();
        used = glyph.Width();
      }
      lines.back() += glyph.bytes;
    }
  }
  return lines;
}

}  // namespace gpuplan
