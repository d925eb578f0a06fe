#include "formats/text/decompress.h"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include "base/limits.h"

namespace gpuplan {
namespace {

class Decompressor : public ByteSource {
 public:
  Decompressor(ByteSource& source, std::string_view format) : source_(source), format_(format) {}
  Decompressor(const Decompressor&) = delete;
  Decompressor& operator=(const Decompressor&) = delete;

  Result<std::string_view> Next() final {
    while (true) {
      if (input_.empty() && !output_was_full_) {
        ASSIGN_OR_RETURN(input_, source_.Next());
        bytes_in_ += input_.size();
        if (input_.empty()) return at_frame_end_ ? Result<std::string_view>("") : Damaged("it is cut short");
      }
      ASSIGN_OR_RETURN(const Progress progress, Expand(input_, output_));
      input_.remove_prefix(progress.read);
      at_frame_end_ = progress.at_frame_end;
      output_was_full_ = progress.written == output_.size() && !at_frame_end_;
      bytes_out_ += progress.written;
      if (bytes_out_ > limits::kInputBytes ||
          (bytes_out_ > limits::kExpansionGraceBytes && bytes_out_ / limits::kExpansionRatio > bytes_in_)) {
        return BadInput(fmt::format("the {} data expands beyond the limit of {} times its size, or {} GiB",
                                    format_, limits::kExpansionRatio, limits::kInputBytes >> 30),
                        "If it is real data, decompress it first.");
      }
      if (progress.written > 0) return std::string_view(output_.data(), progress.written);
    }
  }

 protected:
  struct Progress {
    size_t read = 0;
    size_t written = 0;
    bool at_frame_end = false;
  };

  virtual Result<Progress> Expand(std::string_view input, std::string& output) = 0;

  [[nodiscard]] Failure Damaged(std::string_view cause) const {
    return BadInput(
        fmt::format("near byte {}: the {} data is damaged: {}", bytes_in_ - input_.size(), format_, cause),
        "Copy or create the file again.");
  }

 private:
  ByteSource& source_;
  std::string_view format_;
  std::string_view input_;
  std::string output_ = std::string(kChunkBytes, '\0');
  uint64_t bytes_in_ = 0;
  uint64_t bytes_out_ = 0;
  bool at_frame_end_ = false;
  bool output_was_full_ = false;
};

class GzipSource : public Decompressor {
 public:
  explicit GzipSource(ByteSource& source) : Decompressor(source, "gzip") {
    constexpr int kExpectGzipHeader = 16;
    inflateInit2(&stream_, MAX_WBITS + kExpectGzipHeader);
  }
  ~GzipSource() override { inflateEnd(&stream_); }

 protected:
  Result<Progress> Expand(std::string_view input, std::string& output) override {
    stream_.next_in = reinterpret_cast<const Bytef*>(input.data());
    stream_.avail_in = static_cast<uInt>(input.size());
    stream_.next_out = reinterpret_cast<Bytef*>(output.data());
    stream_.avail_out = static_cast<uInt>(output.size());
    const int code = inflate(&stream_, Z_NO_FLUSH);
    if (code != Z_OK && code != Z_STREAM_END && code != Z_BUF_ERROR) {
      return Damaged(stream_.msg != nullptr ? stream_.msg : zError(code));
    }
    const Progress progress{input.size() - stream_.avail_in, output.size() - stream_.avail_out,
                            code == Z_STREAM_END};
    if (progress.at_frame_end) inflateReset(&stream_);  // Another member may follow.
    return progress;
  }

 private:
  z_stream stream_{};
};

class ZstdSource : public Decompressor {
 public:
  explicit ZstdSource(ByteSource& source) : Decompressor(source, "zstd") {}

 protected:
  Result<Progress> Expand(std::string_view input, std::string& output) override {
    ZSTD_inBuffer in{input.data(), input.size(), 0};
    ZSTD_outBuffer out{output.data(), output.size(), 0};
    const size_t code = ZSTD_decompressStream(context_.get(), &out, &in);
    if (ZSTD_isError(code) != 0) return Damaged(ZSTD_getErrorName(code));
    return Progress{in.pos, out.pos, code == 0};
  }

 private:
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

}  // namespace

std::unique_ptr<ByteSource> OpenCompressed(std::string_view head, ByteSource& source) {
  if (head.starts_with("\x1f\x8b")) return std::make_unique<GzipSource>(source);
  if (head.starts_with("\x28\xb5\x2f\xfd")) return std::make_unique<ZstdSource>(source);
  return nullptr;
}

}  // namespace gpuplan
