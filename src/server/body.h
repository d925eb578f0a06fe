#pragma once

#include <memory>
#include <mutex>
#include <string>

#include "server/http.h"

namespace gpuplan {

// Content that many requests may be answered with.
class Body {
 public:
  // With a `file_name`, a browser saves it and does not show it.
  Body(std::string type, std::string text, std::string file_name = "");

  // Not modified, compressed or plain, as the request allows.
  [[nodiscard]] WebReply ReplyTo(const WebRequest& request) const;
  [[nodiscard]] size_t Bytes() const { return text_->size(); }

 private:
  std::string type_;
  std::string file_name_;
  std::shared_ptr<const std::string> text_;
  std::string tag_;
  mutable std::once_flag compressing_;
  mutable std::shared_ptr<const std::string> compressed_;
};

}  // namespace gpuplan
