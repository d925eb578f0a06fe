#pragma once

#include <functional>
#include <memory>
#include <string>

#include "server/http.h"

namespace gpuplan {

// Speaks HTTP/1.1 on one address, within limits on size, connections and time. Its source file is the only
// one that includes Boost.Beast.
class Listener {
 public:
  struct Handler {
    std::function<WebReply(const WebRequest&)> answer;
    // Whether it can be answered at once, so that slow requests cannot hold it up.
    std::function<bool(const WebRequest&)> is_quick;
  };

  // `host` is an IP address. Port 0 takes any that is free.
  static Result<std::unique_ptr<Listener>> Open(const std::string& host, uint16_t port);
  virtual ~Listener() = default;

  [[nodiscard]] virtual uint16_t Port() const = 0;

  // Until SIGINT or SIGTERM. Then it takes no new request, and gives those under way a few seconds. Returns
  // whether they all finished.
  virtual bool Run(Handler handler) = 0;
};

}  // namespace gpuplan
