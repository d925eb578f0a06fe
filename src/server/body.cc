#include "server/body.h"

#include <bit>

#define ZLIB_CONST
#include <zlib.h>

#include "base/text.h"
#include "commands/service/digest.h"

namespace gpuplan {
namespace {

constexpr size_t kShortestCompressed = 1024;

// Results are compressed for each request or refresh, and so quickly.
std::string Gzip(const std::string& text, bool quickly) {
  constexpr int kGzipWindow = 15 + 16;
  constexpr int kMemoryLevel = 8;
  z_stream stream{};
  if (deflateInit2(&stream, quickly ? 1 : Z_BEST_COMPRESSION, Z_DEFLATED, kGzipWindow, kMemoryLevel,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
  std::string bytes(deflateBound(&stream, text.size()), '\0');
  stream.next_in = std::bit_cast<const Bytef*>(text.data());
  stream.avail_in = static_cast<uInt>(text.size());
  stream.next_out = std::bit_cast<Bytef*>(bytes.data());
  stream.avail_out = static_cast<uInt>(bytes.size());
  deflate(&stream, Z_FINISH);
  bytes.resize(stream.total_out);
  deflateEnd(&stream);
  bytes.shrink_to_fit();
  return bytes;
}

bool AcceptsGzip(std::string_view header) {
  const std::string list = ReplaceAll(Lower(header), " ", "");
  return std::ranges::any_of(Split(list, ','), [](std::string_view coding) {
    return coding == "gzip" || (ConsumePrefix(coding, "gzip;q=") && ParseNumber(coding) > 0);
  });
}

}  // namespace

Body::Body(std::string type, std::string text, std::string file_name)
    : type_(std::move(type)),
      file_name_(std::move(file_name)),
      text_(std::make_shared<const std::string>(std::move(text))),
      tag_(fmt::format("\"{}\"", Digest(*text_))) {}

WebReply Body::ReplyTo(const WebRequest& request) const {
  // The tag is weak, since it stands for the compressed bytes too.
  WebReply reply{.headers = {{"ETag", "W/" + tag_},
                             {"Cache-Control", "private, no-cache"},
                             {"Vary", "Accept-Encoding, Authorization"}}};
  if (request.method == "GET" && Contains(request.Header("if-none-match"), tag_)) {
    reply.status = 304;
    return reply;
  }
  reply.headers.emplace_back("Content-Type", type_);
  if (!file_name_.empty()) {
    reply.headers.emplace_back("Content-Disposition", fmt::format("attachment; filename=\"{}\"", file_name_));
  }
  reply.body = text_;
  if (text_->size() < kShortestCompressed || !AcceptsGzip(request.Header("accept-encoding"))) return reply;
  std::call_once(compressing_, [&] {
    compressed_ = std::make_shared<const std::string>(Gzip(*text_, !Contains(type_, "javascript")));
  });
  reply.headers.emplace_back("Content-Encoding", "gzip");
  reply.body = compressed_;
  return reply;
}

}  // namespace gpuplan
