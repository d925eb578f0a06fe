#include "formats/json/reader.h"

#include <algorithm>
#include <limits>

#include <boost/json/basic_parser_impl.hpp>

#include "base/limits.h"
#include "base/text.h"
#include "formats/json/splitter.h"

namespace gpuplan {
namespace {

// NOLINTBEGIN(readability-identifier-naming,readability-convert-member-functions-to-static): Boost's
// interface.
class JsonEvents {
 public:
  using Code = boost::json::error_code;
  using Text = boost::json::string_view;
  static constexpr size_t max_object_size = std::numeric_limits<size_t>::max();
  static constexpr size_t max_array_size = max_object_size;
  static constexpr size_t max_key_size = max_object_size;
  static constexpr size_t max_string_size = max_object_size;

  explicit JsonEvents(Splitter& splitter) : splitter_(splitter) {}

  bool on_document_begin(Code&) { return true; }
  bool on_document_end(Code&) { return true; }
  bool on_object_begin(Code&) { return Pass(&Splitter::BeginObject); }
  bool on_array_begin(Code&) { return Pass(&Splitter::BeginArray); }
  bool on_object_end(size_t, Code&) { return Pass(&Splitter::End); }
  bool on_array_end(size_t, Code&) { return Pass(&Splitter::End); }
  bool on_key_part(Text part, size_t, Code&) { return Keep(part); }
  bool on_string_part(Text part, size_t, Code&) { return Keep(part); }
  bool on_key(Text last, size_t, Code&) { return PassText(&Splitter::Key, last); }
  bool on_string(Text last, size_t, Code&) { return PassText(&Splitter::String, last); }
  bool on_number_part(Text, Code&) { return true; }
  bool on_int64(int64_t value, Text, Code&) { return Pass(&Splitter::Scalar<int64_t>, value); }
  bool on_uint64(uint64_t value, Text, Code&) { return Pass(&Splitter::String, std::to_string(value)); }
  bool on_double(double value, Text, Code&) { return Pass(&Splitter::Scalar<double>, value); }
  bool on_bool(bool value, Code&) { return Pass(&Splitter::Scalar<bool>, value); }
  bool on_null(Code&) { return Pass(&Splitter::Scalar<std::nullptr_t>, nullptr); }
  bool on_comment_part(Text, Code&) { return true; }
  bool on_comment(Text, Code&) { return true; }
  // NOLINTEND(readability-identifier-naming,readability-convert-member-functions-to-static)

 private:
  template <typename Event, typename... Values>
  bool Pass(Event event, const Values&... values) {
    (splitter_.*event)(values...);
    return true;
  }

  bool Keep(Text part) {
    parts_.append(part);
    return true;
  }

  template <typename Event>
  bool PassText(Event event, Text last) {
    Pass(event, parts_.empty() ? std::string_view(last) : std::string_view(parts_.append(last)));
    parts_.clear();
    return true;
  }

  Splitter& splitter_;
  std::string parts_;  // Of a string that has escapes or spans chunks.
};

// In blocks of a fixed size, which the compiler vectorizes. A dump has tens of millions of lines.
size_t CountLines(std::string_view text) {
  constexpr size_t kBlock = 128;
  size_t count = 0;
  for (; text.size() >= kBlock; text.remove_prefix(kBlock)) {
    uint8_t in_block = 0;
    for (size_t i = 0; i < kBlock; ++i) in_block += text[i] == '\n' ? uint8_t{1} : uint8_t{0};
    count += in_block;
  }
  return count + static_cast<size_t>(std::ranges::count(text, '\n'));
}

struct TextPosition {
  size_t line = 1;
  size_t column = 1;

  void Advance(std::string_view text) {
    const size_t lines = CountLines(text);
    line += lines;
    column = lines > 0 ? text.size() - text.rfind('\n') : column + text.size();
  }

  [[nodiscard]] std::string Text() const { return fmt::format("line {}, column {}", line, column); }
};

Failure JsonError(const TextPosition& position, boost::json::error_code code, std::string_view rest) {
  if (code == boost::json::error::too_deep) {
    return BadInput(
        fmt::format("{}: values are nested deeper than the limit of {}", position.Text(), limits::kNesting),
        "Check that this is the file you meant.");
  }
  if (rest.empty()) {
    return BadInput(fmt::format("{}: the JSON is cut short", position.Text()),
                    "Create it again, and check that the command which writes it succeeds.");
  }
  // No more of the text is quoted, since it may hold a credential.
  return BadInput(fmt::format("{}: invalid JSON at '{}'", position.Text(), Excerpt(rest.substr(0, 1))),
                  "Correct it there, or create it again.");
}

bool StartsLikeJson(std::string_view text) {
  return Trim(text).starts_with('{') && Trim(Trim(text).substr(1)).starts_with('"');
}

Result<JsonDocument> ParseOne(std::string_view text, Status (*read)(ByteSource&, const DocumentSink&)) {
  JsonDocument parsed;
  const DocumentSink sink{.document = [&](JsonView document) -> Status {
    if (parsed.Root()) return BadInput("it holds more than one document", "Keep one of them.");
    parsed = JsonDocument(document);
    return Ok();
  }};
  StringSource source(text);
  RETURN_IF_ERROR(read(source, sink));
  return parsed;
}

}  // namespace

Status ReadJson(ByteSource& text, const DocumentSink& sink) {
  Splitter splitter(sink);
  boost::json::parse_options options;
  options.max_depth = limits::kNesting;
  options.allow_invalid_utf8 = true;  // One annotation in Latin-1 must not cost the whole file.
  options.allow_trailing_commas = true;
  boost::json::basic_parser<JsonEvents> parser(options, splitter);
  TextPosition position;
  for (bool in_document = false;;) {
    ASSIGN_OR_RETURN(std::string_view chunk, text.Next());
    if (chunk.empty()) return in_document ? JsonError(position, {}, "") : Ok();
    RETURN_IF_ERROR(InContext(position.Text(), splitter.CountBytes(chunk.size())));
    while (!chunk.empty()) {
      if (!in_document) {
        // Joined files keep their byte-order marks, and a chunk may end inside one.
        const std::string_view gap = chunk.substr(0, chunk.find_first_not_of(" \t\r\n\xef\xbb\xbf"));
        position.Advance(gap);
        chunk.remove_prefix(gap.size());
        if (chunk.empty()) break;
        in_document = true;
      }
      boost::json::error_code code;
      // The parser stops where another document begins.
      const size_t used = parser.write_some(true, chunk.data(), chunk.size(), code);
      position.Advance(chunk.substr(0, used));
      chunk.remove_prefix(used);
      if (code) return JsonError(position, code, chunk);
      if (!parser.done()) continue;
      RETURN_IF_ERROR(splitter.EndDocument());
      parser.reset();
      in_document = false;
    }
  }
}

Result<JsonDocument> ParseJsonDocument(std::string_view text) { return ParseOne(text, ReadJson); }

Result<JsonDocument> ParseDocument(std::string_view text) {
  return ParseOne(text, StartsLikeJson(text) ? ReadJson : ReadYaml);
}

Status ReadDocuments(std::string_view text, const DocumentSink& sink) {
  StringSource source(text);
  return StartsLikeJson(text) && !Contains(text, "\n---") ? ReadJson(source, sink) : ReadYaml(source, sink);
}

}  // namespace gpuplan
