#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

namespace gpuplan {

constexpr size_t kChunkBytes = size_t{64} << 10;

class ByteSource {
 public:
  virtual ~ByteSource() = default;

  // The next bytes, valid until the next call. Empty only at the end.
  virtual Result<std::string_view> Next() = 0;
};

// Bytes that are already in memory. It does not own them.
class StringSource : public ByteSource {
 public:
  explicit StringSource(std::string_view bytes) : rest_(bytes) {}

  Result<std::string_view> Next() override {
    const std::string_view chunk = rest_.substr(0, kChunkBytes);
    rest_.remove_prefix(chunk.size());
    return chunk;
  }

 private:
  std::string_view rest_;
};

// Lets a reader look at, and edit, the start of a stream before it is consumed.
class PeekableSource : public ByteSource {
 public:
  explicit PeekableSource(ByteSource& source) : source_(source) {}

  // At least kChunkBytes, unless the stream is shorter. Call it once, before Next.
  Result<std::string*> Peek() {
    while (head_.size() < kChunkBytes && !ended_) {
      ASSIGN_OR_RETURN(const std::string_view chunk, source_.Next());
      head_.append(chunk);
      ended_ = chunk.empty();
    }
    return &head_;
  }

  Result<std::string_view> Next() override {
    if (!std::exchange(head_given_, true) && !head_.empty()) return head_;
    return ended_ ? std::string_view() : source_.Next();
  }

 private:
  ByteSource& source_;
  std::string head_;
  bool head_given_ = false;
  bool ended_ = false;
};

}  // namespace gpuplan
