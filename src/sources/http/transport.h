#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "base/time.h"

namespace gpuplan {

// How to reach a server.
struct Connection {
  std::string url;  // Every path is appended to it.
  std::string ca_pem;
  bool insecure = false;
  std::string tls_server_name;
  std::string proxy_url;  // Empty: the environment decides.
  bool compress = true;
  std::vector<std::string> headers;
  Duration timeout{};       // For a whole request. Zero is no limit.
  std::string flag_prefix;  // Of the flags that remedies name: "" or "prometheus-".
};

// Who we are to it.
struct Credential {
  std::string token;
  std::string user;
  std::string password;
  std::string certificate_pem;
  std::string key_pem;
  std::string sigv4_region;  // If set, `user` and `password` are an AWS access key, and `token` its session.
  std::optional<Time> expires;
};

struct HttpRequest {
  std::string path;  // With its query.
  std::vector<std::string> headers;
  std::optional<std::string> form;  // Sent by POST.
};

struct HttpReply {
  long status = 0;
  std::string body;
  std::optional<Duration> retry_after;
};

struct TransportError {
  Error error;
  bool cut_short = false;  // Asking again may work.
};

// One connection, kept open between requests. Redirects are not followed: they would carry credentials
// elsewhere.
class Transport {
 public:
  tl::expected<HttpReply, TransportError> Send(const Connection& connection, const Credential& credential,
                                               const HttpRequest& request);
  void Close() { handle_.reset(); }

 private:
  std::shared_ptr<void> handle_;
};

// An error unless it is http or https with a host.
Status CheckUrl(const std::string& url);
// Without a user, password or query, for messages.
std::string PublicUrl(const std::string& url);

}  // namespace gpuplan
