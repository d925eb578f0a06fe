#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/limits.h"
#include "formats/text/byte_source.h"

namespace gpuplan {

// The UTF-8 text in a stream, however it was saved: compressed, with a byte-order mark, or as UTF-16.
class TextSource : public ByteSource {
 public:
  static Result<TextSource> Open(ByteSource& bytes);

  // The start of the text. What is changed here before the first Next is read as changed.
  std::string& Head() { return *head_; }
  Result<std::string_view> Next() override { return stages_.back()->Next(); }

 private:
  Status PeekInto(ByteSource& source);

  std::vector<std::unique_ptr<ByteSource>> stages_;
  std::string* head_ = nullptr;
};

// Calls `visit` with each line, less its ending, and its number from 1.
Status ForEachLine(ByteSource& text, const std::function<void(std::string_view, size_t)>& visit);

// For small inputs, such as a configuration or a token.
Result<std::string> ReadAllText(ByteSource& bytes, size_t most_bytes = limits::kObjectBytes);

}  // namespace gpuplan
