#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"

namespace gpuplan {

// An IP address, or a range of them. IPv4 is held as IPv6 maps it.
class Network {
 public:
  // "10.0.0.1", "::1" or "10.0.0.0/8".
  static std::optional<Network> Parse(std::string_view text);

  [[nodiscard]] bool Holds(const Network& address) const;
  [[nodiscard]] bool IsLoopback() const;

 private:
  std::array<uint8_t, 16> bytes_{};
  size_t bits_ = 128;
};

// "HOST:PORT" or "[IPV6]:PORT", without the brackets. The port may be absent.
std::pair<std::string_view, std::string_view> SplitHostAndPort(std::string_view text);

struct ListenAddress {
  std::string host;  // An IP address.
  uint16_t port = 0;
  bool is_loopback = false;

  static Result<ListenAddress> Parse(std::string_view text);
  [[nodiscard]] std::string Url() const;
};

}  // namespace gpuplan
