#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "formats/json/reader.h"
#include "sources/http/transport.h"

namespace gpuplan {

// Called at first use, when the last credential has expired, and after a 401.
using CredentialSource = std::function<Result<Credential>()>;

// A server, with the patience and the credentials to talk to it. For one thread.
class Endpoint {
 public:
  Endpoint(Connection connection, CredentialSource credentials);

  // Any status is a reply. A request is repeated, a bounded number of times, if the server asks us to wait,
  // the reply is cut short, or a 401 can be answered with a new credential.
  Result<HttpReply> Send(const HttpRequest& request);

  [[nodiscard]] std::string Url() const { return PublicUrl(connection_.url); }
  [[nodiscard]] Duration Timeout() const { return connection_.timeout; }

 private:
  // Whether the credential is now a different one.
  Result<bool> Refresh();

  Connection connection_;
  CredentialSource credentials_;
  Credential credential_;
  bool has_credential_ = false;
  Transport transport_;
};

// "403 Forbidden: " and what the body says, be it a Kubernetes Status, a Prometheus error, HTML or text.
std::string DescribeReply(const HttpReply& reply);

// The error for a status that has no meaning of its own in the API that was called.
Failure UnexpectedReply(const HttpReply& reply, std::string_view expected_server);

// Streams the body of a 200 reply, which a login page or a broken proxy may have replaced.
Status ReadJsonReply(const HttpReply& reply, std::string_view expected_server, const DocumentSink& sink);

// The same, for a reply that is small enough to hold whole.
Result<JsonDocument> ParseJsonReply(const HttpReply& reply, std::string_view expected_server);

}  // namespace gpuplan
