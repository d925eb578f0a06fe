#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/collections.h"
#include "base/result.h"

namespace gpuplan {

struct WebRequest {
  std::string method;
  std::string path;
  std::string query;
  NameMap<std::string> headers;  // Names are in lower case, and repeats are joined by commas.
  std::string body;
  std::string peer;  // Its IP address.

  // Empty if absent.
  [[nodiscard]] std::string_view Header(std::string_view name) const {
    const std::string* value = FindOrNull(headers, name);
    return value != nullptr ? std::string_view(*value) : "";
  }
};

struct WebReply {
  unsigned status = 200;
  std::vector<std::pair<std::string, std::string>> headers;
  std::shared_ptr<const std::string> body;
};

// {"error": {"message", "remedy"}}
WebReply ErrorReply(unsigned status, const Error& error);

// What every reply carries, the listener's own refusals too.
void AddSecurityHeaders(WebReply& reply);

}  // namespace gpuplan
