#include "formats/text/text_source.h"

#include <iconv.h>

#include <algorithm>
#include <cerrno>

#include "base/limits.h"
#include "base/text.h"
#include "formats/text/decompress.h"

namespace gpuplan {
namespace {

// Up to a line feed or a return. In blocks, so that a text with only returns is not searched to its end each
// time.
size_t LineLength(std::string_view text) {
  constexpr size_t kBlock = 256;
  for (size_t at = 0; at < text.size(); at += kBlock) {
    const std::string_view block = text.substr(at, kBlock);
    const size_t feed = block.find('\n');
    const size_t end = std::min(feed, block.substr(0, feed).find('\r'));
    if (end != std::string_view::npos) return at + end;
  }
  return text.size();
}

class Utf16Source : public ByteSource {
 public:
  Utf16Source(ByteSource& source, const char* encoding)
      : source_(source), converter_(iconv_open("UTF-8", encoding)) {}
  Utf16Source(const Utf16Source&) = delete;
  Utf16Source& operator=(const Utf16Source&) = delete;
  ~Utf16Source() override { iconv_close(converter_); }

  Result<std::string_view> Next() override {
    while (true) {
      ASSIGN_OR_RETURN(const std::string_view chunk, source_.Next());
      if (chunk.empty()) return pending_.size() < 2 ? Result<std::string_view>("") : Invalid();
      pending_.append(chunk);
      output_.resize(pending_.size() * 2);
      char* in = pending_.data();
      char* out = output_.data();
      size_t in_left = pending_.size();
      size_t out_left = output_.size();
      // EINVAL means that the chunk ends inside a character, which then waits for the next one.
      const bool failed =
          iconv(converter_, &in, &in_left, &out, &out_left) == static_cast<size_t>(-1) && errno != EINVAL;
      offset_ += pending_.size() - in_left;
      if (failed) return Invalid();
      pending_.erase(0, pending_.size() - in_left);
      if (out != output_.data()) return std::string_view(output_.data(), out);
    }
  }

 private:
  [[nodiscard]] Failure Invalid() const {
    return BadInput(fmt::format("byte {}: this is not valid UTF-16", offset_), "Save the file as UTF-8.");
  }

  ByteSource& source_;
  iconv_t converter_;
  std::string pending_;
  std::string output_;
  uint64_t offset_ = 0;
};

// With no byte-order mark, UTF-16 shows in the zero byte of each ASCII character.
const char* Utf16EncodingOf(std::string_view head) {
  if (head.starts_with("\xff\xfe")) return "UTF-16LE";
  if (head.starts_with("\xfe\xff")) return "UTF-16BE";
  if (head.size() < 4) return nullptr;
  if (head[0] != 0 && head[1] == 0 && head[2] != 0 && head[3] == 0) return "UTF-16LE";
  if (head[0] == 0 && head[1] != 0 && head[2] == 0 && head[3] != 0) return "UTF-16BE";
  return nullptr;
}

}  // namespace

Status TextSource::PeekInto(ByteSource& source) {
  auto peekable = std::make_unique<PeekableSource>(source);
  ASSIGN_OR_RETURN(head_, peekable->Peek());
  stages_.push_back(std::move(peekable));
  return Ok();
}

Result<TextSource> TextSource::Open(ByteSource& bytes) {
  TextSource text;
  RETURN_IF_ERROR(text.PeekInto(bytes));
  if (std::unique_ptr<ByteSource> expanded = OpenCompressed(text.Head(), *text.stages_.back())) {
    RETURN_IF_ERROR(text.PeekInto(*text.stages_.emplace_back(std::move(expanded))));
  }
  if (const char* encoding = Utf16EncodingOf(text.Head())) {
    auto converted = std::make_unique<Utf16Source>(*text.stages_.back(), encoding);
    RETURN_IF_ERROR(text.PeekInto(*text.stages_.emplace_back(std::move(converted))));
  }
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  while (text.Head().starts_with(kByteOrderMark)) text.Head().erase(0, kByteOrderMark.size());
  return text;
}

Status ForEachLine(ByteSource& text, const std::function<void(std::string_view, size_t)>& visit) {
  std::string line;
  size_t number = 0;
  bool after_return = false;
  while (true) {
    ASSIGN_OR_RETURN(std::string_view chunk, text.Next());
    if (chunk.empty()) break;
    while (!chunk.empty()) {
      if (std::exchange(after_return, false) && ConsumePrefix(chunk, "\n")) continue;
      const auto* end = chunk.begin() + LineLength(chunk);
      line.append(chunk.begin(), end);
      if (line.size() > limits::kLineBytes) {
        return BadInput(
            fmt::format("line {} is longer than the limit of {} MiB", number + 1, limits::kLineBytes >> 20),
            "Check that this is the file you meant.");
      }
      if (end == chunk.end()) break;
      after_return = *end == '\r';
      chunk = {end + 1, chunk.end()};
      visit(line, ++number);
      line.clear();
    }
  }
  if (!line.empty()) visit(line, ++number);
  return Ok();
}

Result<std::string> ReadAllText(ByteSource& bytes, size_t most_bytes) {
  ASSIGN_OR_RETURN(TextSource source, TextSource::Open(bytes));
  std::string text;
  while (text.size() <= most_bytes) {
    ASSIGN_OR_RETURN(const std::string_view chunk, source.Next());
    if (chunk.empty()) return text;
    text.append(chunk);
  }
  return BadInput(fmt::format("it is larger than the limit of {} MiB", most_bytes >> 20),
                  "Check that this is the file you meant.");
}

}  // namespace gpuplan
