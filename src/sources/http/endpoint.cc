#include "sources/http/endpoint.h"

#include <map>
#include <thread>

#include "base/collections.h"
#include "base/text.h"
#include "sources/system.h"

namespace gpuplan {
namespace {

constexpr int kMostWaits = 10;
constexpr int kMostRepeatsAfterCut = 2;
constexpr std::chrono::seconds kMostWaiting{15};

std::optional<Duration> WaitAskedFor(const HttpReply& reply, int waits) {
  if (reply.status == 429) return reply.retry_after.value_or(Duration(250 << waits));
  return reply.status >= 500 ? reply.retry_after : std::nullopt;
}

// Some servers quote the credential that they reject.
void HideCredential(const Credential& credential, std::string& body) {
  for (const std::string& secret : {credential.token, credential.password}) {
    if (secret.size() >= 4) body = ReplaceAll(body, secret, "***");
  }
}

bool IsHtml(std::string_view body) { return Trim(body).starts_with('<'); }

std::string BodyMessage(const std::string& body) {
  if (IsHtml(body)) {
    const size_t title = Lower(body).find("<title>");
    if (title == std::string::npos) return "an HTML page";
    const std::string_view rest = std::string_view(body).substr(title + 7);
    return fmt::format("an HTML page titled \"{}\"", Excerpt(rest.substr(0, rest.find('<'))));
  }
  if (const Result<JsonDocument> json = Trim(body).starts_with('{') ? ParseDocument(body) : JsonDocument()) {
    for (const char* key : {"message", "error"}) {
      if (json->Root()[key].IsScalar()) return Excerpt(json->Root()[key].Text(), 300);
    }
  }
  return Excerpt(body, 200);
}

std::string CheckTheAddress(std::string_view expected_server) {
  return fmt::format(
      "Check that the URL leads to {}, and not to a login page or a proxy that cannot reach it.",
      expected_server);
}

}  // namespace

Endpoint::Endpoint(Connection connection, CredentialSource credentials)
    : connection_(std::move(connection)), credentials_(std::move(credentials)) {
  while (connection_.url.ends_with('/')) connection_.url.pop_back();
}

Result<bool> Endpoint::Refresh() {
  ASSIGN_OR_RETURN(Credential fresh, credentials_());
  const bool new_certificate = fresh.certificate_pem != credential_.certificate_pem;
  const bool changed =
      new_certificate || fresh.token != credential_.token || fresh.password != credential_.password;
  if (new_certificate) transport_.Close();
  credential_ = std::move(fresh);
  has_credential_ = true;
  return changed;
}

Result<HttpReply> Endpoint::Send(const HttpRequest& request) {
  int waits = 0;
  int repeats = 0;
  Duration waited{};
  bool refreshed = false;
  while (true) {
    if (!has_credential_ || (credential_.expires && *credential_.expires <= Now())) {
      RETURN_IF_ERROR(Refresh());
    }
    auto reply = transport_.Send(connection_, credential_, request);
    if (!reply && reply.error().cut_short && repeats++ < kMostRepeatsAfterCut) continue;
    if (!reply) return Failure(reply.error().error);
    if (reply->status != 200) HideCredential(credential_, reply->body);
    if (reply->status == 401 && !std::exchange(refreshed, true)) {
      ASSIGN_OR_RETURN(const bool changed, Refresh());
      if (changed) continue;
    }
    const std::optional<Duration> wait = WaitAskedFor(*reply, waits);
    if (!wait || ++waits > kMostWaits || waited + *wait > kMostWaiting) return *std::move(reply);
    waited += *wait;
    std::this_thread::sleep_for(*wait);
  }
}

std::string DescribeReply(const HttpReply& reply) {
  const std::map<long, std::string_view> reasons = {{400, "Bad Request"},
                                                    {401, "Unauthorized"},
                                                    {403, "Forbidden"},
                                                    {404, "Not Found"},
                                                    {410, "Gone"},
                                                    {429, "Too Many Requests"},
                                                    {500, "Internal Server Error"},
                                                    {502, "Bad Gateway"},
                                                    {503, "Service Unavailable"},
                                                    {504, "Gateway Timeout"}};
  const std::string_view* known = FindOrNull(reasons, reply.status);
  const std::string_view reason = known != nullptr ? *known : (reply.status / 100 == 3 ? "Redirect" : "");
  const std::string status(Trim(fmt::format("{} {}", reply.status, reason)));
  const std::string message = BodyMessage(reply.body);
  return message.empty() || message == reason ? status : fmt::format("{}: {}", status, message);
}

Failure UnexpectedReply(const HttpReply& reply, std::string_view expected_server) {
  if (reply.status == 429) {
    return Unavailable(DescribeReply(reply),
                       "The server is still shedding load after several waits. Try again later.");
  }
  if (reply.status >= 500 && !IsHtml(reply.body)) {
    return Unavailable(DescribeReply(reply),
                       fmt::format("Check the health of {}, then try again.", expected_server));
  }
  return Unavailable(DescribeReply(reply), CheckTheAddress(expected_server));
}

Status ReadJsonReply(const HttpReply& reply, std::string_view expected_server, const DocumentSink& sink) {
  if (!Trim(reply.body).starts_with('{')) {
    const std::string_view what = Trim(reply.body).empty() ? "empty" : "not JSON";
    return Unavailable(
        IsHtml(reply.body) ? "the reply is " + BodyMessage(reply.body) : fmt::format("the reply is {}", what),
        CheckTheAddress(expected_server));
  }
  StringSource body(reply.body);
  Status read = ReadJson(body, sink);
  if (read || read.error().kind == Error::Kind::kUnavailable) return read;
  return Unavailable("the reply is damaged: " + read.error().message,
                     "Try again. If it persists, check any proxy or load balancer in between.");
}

Result<JsonDocument> ParseJsonReply(const HttpReply& reply, std::string_view expected_server) {
  JsonDocument parsed;
  const DocumentSink sink{.document = [&](JsonView document) {
    parsed = JsonDocument(document);
    return Ok();
  }};
  RETURN_IF_ERROR(ReadJsonReply(reply, expected_server, sink));
  return parsed;
}

}  // namespace gpuplan
