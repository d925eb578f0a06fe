#include "formats/json/reader.h"
#include "fuzz/support.h"
#include "fuzz/targets.h"
#include "server/router.h"

namespace gpuplan::fuzz {
namespace {

// Takes what stands before the separator off the text.
std::string_view CutAt(std::string_view& text, std::string_view separator) {
  const std::string_view before = text.substr(0, text.find(separator));
  text.remove_prefix(before.size());
  ConsumePrefix(text, separator);
  return before;
}

WebRequest RequestOf(std::string_view text) {
  WebRequest request{.headers = {{"host", "localhost"},
                                 {"content-type", "application/json"},
                                 {"x-forwarded-user", "ann"},
                                 {"x-forwarded-groups", "admins"}},
                     .peer = "127.0.0.1"};
  std::string_view head = CutAt(text, "\n\n");
  std::string_view line = CutAt(head, "\n");
  request.method = CutAt(line, " ");
  request.path = CutAt(line, "?");
  request.query = line;
  request.body = text;
  for (std::string_view header : Split(head, '\n')) {
    const std::string name = Lower(CutAt(header, ":"));
    request.headers[name] = Trim(header);
  }
  return request;
}

Guard TrustingLoopback() {
  const Values values(Guard::Parameters(),
                      {{"listen-trusted-proxy", {"127.0.0.1"}}, {"listen-group", {"admins=*", "ml=ml"}}});
  return Guard::From(values, {.host = "127.0.0.1", .is_loopback = true}).value();
}

}  // namespace

// "METHOD PATH?QUERY", a header on each further line, an empty line, and the body. It reaches MCP, and every
// command's remote parameters. Beast, which parses real requests, is not ours.
void FuzzRequests(std::string_view input) {
  static Service service({.sources = {.files = {{"default", {GPUPLAN_FUZZ_FOLDER "/fleet.yaml"}}}},
                          .cache_bytes = 8 * limits::kMiB});
  static Router router(service, TrustingLoopback());
  if (service.LastStatus().generation == 0) service.Refresh();
  Require(service.LastStatus().has_data, "the fleet is read");

  const WebReply reply = router.Answer(RequestOf(input));
  Require(reply.status >= 200 && reply.status <= 503, "a reply has a status");
  bool is_json = false;
  for (const auto& [name, value] : reply.headers) {
    Require(value.find_first_of("\r\n") == std::string::npos, "a header is one line");
    is_json |= value == "application/json";
  }
  if (!is_json || !reply.body || reply.body->starts_with("\x1f\x8b")) return;
  const Result<JsonDocument> body = ParseJsonDocument(*reply.body);
  Require(body.has_value(), "a reply that says it is JSON is");
  Require(reply.status < 400 || !body->Root()["error"]["message"].String().empty(), "a refusal has a cause");
}

}  // namespace gpuplan::fuzz
