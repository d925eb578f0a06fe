#include "server/address.h"

#include <arpa/inet.h>

#include <algorithm>

#include "base/text.h"

namespace gpuplan {

std::optional<Network> Network::Parse(std::string_view text) {
  constexpr size_t kMappedBits = 96;
  const size_t slash = std::min(text.find('/'), text.size());
  const bool is_v4 = !Contains(text, ":");
  const std::string address = (is_v4 ? "::ffff:" : "") + std::string(text.substr(0, slash));
  Network network;
  if ((is_v4 && !Contains(text, ".")) || inet_pton(AF_INET6, address.c_str(), network.bytes_.data()) != 1) {
    return std::nullopt;
  }
  if (slash == text.size()) return network;
  const std::optional<int> bits = ParseIndex(text.substr(slash + 1));
  if (!bits || *bits > (is_v4 ? 32 : 128)) return std::nullopt;
  network.bits_ = static_cast<size_t>(*bits) + (is_v4 ? kMappedBits : 0);
  return network;
}

bool Network::Holds(const Network& address) const {
  for (size_t bit = 0; bit < bits_; ++bit) {
    if (((bytes_.at(bit / 8) ^ address.bytes_.at(bit / 8)) & (0x80 >> (bit % 8))) != 0) return false;
  }
  return true;
}

bool Network::IsLoopback() const {
  return std::ranges::any_of(std::array{"127.0.0.0/8", "::1"},
                             [&](const char* text) { return Parse(text).value_or(Network()).Holds(*this); });
}

std::pair<std::string_view, std::string_view> SplitHostAndPort(std::string_view text) {
  const size_t colon = text.rfind(':');
  const bool has_port = colon != std::string_view::npos && !text.ends_with(']');
  std::string_view host = text.substr(0, has_port ? colon : text.size());
  if (host.starts_with('[') && ConsumeSuffix(host, "]")) host.remove_prefix(1);
  return {host, has_port ? text.substr(colon + 1) : ""};
}

Result<ListenAddress> ListenAddress::Parse(std::string_view text) {
  auto [host, port] = SplitHostAndPort(text);
  if (host == "localhost") host = "127.0.0.1";
  if (host.empty()) host = "0.0.0.0";
  const std::optional<Network> address = Contains(host, "/") ? std::nullopt : Network::Parse(host);
  const int64_t number = ParseInteger(port).value_or(-1);
  if (!address || number < 0 || number > UINT16_MAX) {
    return BadInput(fmt::format("\"{}\" is not an IP address and a port", Excerpt(text)),
                    "Write it as 127.0.0.1:8477, 0.0.0.0:8477 or [::1]:8477.");
  }
  return ListenAddress{std::string(host), static_cast<uint16_t>(number), address->IsLoopback()};
}

std::string ListenAddress::Url() const {
  return Contains(host, ":") ? fmt::format("http://[{}]:{}", host, port)
                             : fmt::format("http://{}:{}", host, port);
}

}  // namespace gpuplan
