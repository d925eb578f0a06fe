#include "server/router.h"

#include "commands/service/digest.h"
#include "formats/json/reader.h"
#include "formats/text/encodings.h"
#include "mcp/session.h"
#include "server/metrics.h"
#include "server/openapi.h"
#include "server/page_data.h"
#include "server/web_files.h"
#include "sources/system.h"

namespace gpuplan {
namespace {

constexpr size_t kContentCacheBytes = size_t{96} << 20;
constexpr const char* kJsonType = "application/json";
constexpr std::string_view kMapPath = "/ui/v1/map";

WebReply PlainReply(unsigned status, std::string text) {
  return {status,
          {{"Content-Type", "text/plain; charset=utf-8"}, {"Cache-Control", "no-store"}},
          std::make_shared<const std::string>(std::move(text))};
}

std::optional<WebReply> RefuseOtherMethods(const WebRequest& request, const std::string& allowed) {
  if (Has(Split(ReplaceAll(allowed, " ", ""), ','), request.method)) return std::nullopt;
  WebReply reply = ErrorReply(
      405, {.message = "this method is not allowed here", .remedy = fmt::format("Use one of: {}.", allowed)});
  reply.headers.emplace_back("Allow", allowed);
  return reply;
}

// A form of another site cannot send this type.
std::optional<WebReply> RefuseOtherTypes(const WebRequest& request) {
  if (request.body.empty() || Lower(request.Header("content-type")).starts_with(kJsonType)) {
    return std::nullopt;
  }
  return ErrorReply(415,
                    {.message = "the body is not JSON", .remedy = "Send Content-Type: application/json."});
}

Result<Given> GivenBy(const WebRequest& request) {
  Given given;
  if (request.method == "POST" && !request.body.empty()) {
    ASSIGN_OR_RETURN(const JsonDocument body, InContext("the body", ParseJsonDocument(request.body)));
    ASSIGN_OR_RETURN(given, GivenIn(body.Root()));
  }
  for (const std::string_view pair : Split(request.query, '&')) {
    const size_t equals = std::min(pair.find('='), pair.size());
    if (!pair.empty()) {
      given[PercentDecode(pair.substr(0, equals))].push_back(
          equals < pair.size() ? PercentDecode(pair.substr(equals + 1)) : "true");
    }
  }
  return given;
}

Result<Language> LanguageIn(const Values& values) {
  return values.Given("lang") ? values.Parse("lang", ParseName<Language>) : Language::kEnglish;
}

std::shared_ptr<const Body> BodyOf(const Command& command, const Outcome& outcome,
                                   const Presentation& presentation) {
  constexpr auto kTypes =
      std::to_array<std::pair<const char*, const char*>>({{"text/plain; charset=utf-8", ""},
                                                          {kJsonType, ""},
                                                          {"application/yaml", ""},
                                                          {"text/markdown; charset=utf-8", "md"},
                                                          {"text/csv; charset=utf-8", "csv"},
                                                          {"text/html; charset=utf-8", "html"}});
  const auto [type, extension] = kTypes.at(static_cast<size_t>(presentation.format));
  const std::string file =
      *extension != 0 ? fmt::format("gpuplan-{}.{}", ReplaceAll(command.name, " ", "-"), extension) : "";
  return std::make_shared<const Body>(type, outcome.Render(presentation), file);
}

}  // namespace

Router::Router(Service& service, Guard guard)
    : service_(service),
      guard_(std::move(guard)),
      openapi_(kJsonType, ToJsonText(OpenApiDocument()) + "\n"),
      contents_(kContentCacheBytes, [](const Content& content) {
        constexpr size_t kOverhead = 20'000;  // Its key may be as long as a request's head.
        return content ? (*content)->Bytes() * 5 / 4 + kOverhead : kContentCacheBytes + 1;
      }) {
  const auto file = [](const char* type, std::string_view text) {
    return std::make_shared<const Body>(type, std::string(text));
  };
  files_ = {{"/", file("text/html; charset=utf-8", IndexHtml())},
            {"/app.js", file("text/javascript; charset=utf-8", AppJs())},
            {"/app.css", file("text/css; charset=utf-8", AppCss())},
            {"/icon.svg", file("image/svg+xml", IconSvg())}};
  for (const char* page : {"/status", "/inventory", "/forecast", "/waste", "/queues", "/assess", "/cpu"}) {
    files_[page] = files_["/"];
  }
}

bool Router::IsQuick(const WebRequest& request) const {
  return request.path == "/healthz" || request.path == "/readyz" || files_.contains(request.path);
}

Router::Content Router::Cached(const std::string& key, const std::function<Content()>& make) {
  const uint64_t generation = service_.LastStatus().generation;
  const std::string prefix = fmt::format("{} ", generation);
  if (generation_.exchange(generation) != generation) {
    contents_.Drop([&](const std::string& each) { return !each.starts_with(prefix); });
  }
  return contents_.Get(prefix + key, make);
}

WebReply Router::ReplyWith(const Content& content, const WebRequest& request) const {
  const ServiceStatus status = service_.LastStatus();
  if (content) {
    WebReply reply = (*content)->ReplyTo(request);
    if (status.oldest_read) reply.headers.emplace_back("X-Gpuplan-Read-At", FormatTime(*status.oldest_read));
    return reply;
  }
  WebReply reply = ErrorReply(content.error().kind == Error::Kind::kBadInput ? 400 : 503, content.error());
  if (reply.status == 503 && status.generation == 0) reply.headers.emplace_back("Retry-After", "1");
  return reply;
}

Router::Content Router::CommandContent(const Command& command, const WebRequest& request,
                                       const Viewer& viewer) {
  const std::vector<Parameter> parameters = ApiParameters(command);
  ASSIGN_OR_RETURN(const Given given, GivenBy(request));
  ASSIGN_OR_RETURN(const Given flags, CheckGiven(parameters, given));
  for (const Parameter& parameter : parameters) {
    if (!parameter.is_content || request.method == "POST" || !flags.contains(parameter.name)) continue;
    return BadInput(fmt::format("{}: it is content", parameter.name), "Send it by POST, in a JSON object.");
  }
  const Values values(parameters, flags);
  Presentation presentation{.compact = true, .translated_json = request.path.starts_with("/ui/")};
  ASSIGN_OR_RETURN(presentation.format, values.Parse("output", ParseName<OutputFormat>));
  ASSIGN_OR_RETURN(presentation.language, LanguageIn(values));
  ASSIGN_OR_RETURN(presentation.page, PageFrom(command, values));
  const auto make = [&]() -> Content {
    ASSIGN_OR_RETURN(const auto outcome, service_.Ask(command, flags, viewer));
    if (request.path != kMapPath) return BodyOf(command, *outcome, presentation);
    return std::make_shared<const Body>(kJsonType,
                                        ToJsonText(MapJson(*outcome->answer.ResultAs<Inventory>()), 0));
  };
  // A page is quick to write again, and there are too many to keep.
  if (presentation.page && presentation.format == OutputFormat::kJson) return make();
  Json::Array key = {viewer.Key(), request.path};
  for (const auto& [name, texts] : flags) Append(key, {name, Json::ArrayOf(texts)});
  return Cached(Digest(ToJsonText(key, 0)), make);
}

WebReply Router::CommandReply(const Command& command, const WebRequest& request, const Viewer& viewer) {
  if (auto refusal = FirstOf(RefuseOtherMethods(request, "GET, HEAD, POST"), RefuseOtherTypes(request))) {
    return *refusal;
  }
  Content content = CommandContent(command, request, viewer);
  if (!content) content = Failure(InRemoteTerms(content.error(), ApiParameters(command)));
  return ReplyWith(content, request);
}

Router::Content Router::MetaContent(const WebRequest& request, const Viewer& viewer) {
  const std::vector<Parameter> parameters = {LanguageParameter("")};
  ASSIGN_OR_RETURN(const Given given, GivenBy(request));
  ASSIGN_OR_RETURN(Given flags, CheckGiven(parameters, given));
  ASSIGN_OR_RETURN(const Language language, LanguageIn(Values(parameters, std::move(flags))));
  const LanguageScope scope(language);
  ASSIGN_OR_RETURN(const Json meta, MetaJson(service_, viewer));
  return std::make_shared<const Body>(kJsonType, ToJsonText(meta, 0));
}

WebReply Router::MetricsReply(const WebRequest& request, const Viewer& viewer) {
  if (viewer.namespaces) {
    return ErrorReply(403, {.message = "the metrics are of every namespace",
                            .remedy = "Use a token that is not limited to some."});
  }
  std::string text = FleetMetrics(service_);
  std::unique_lock lock(counting_);
  const std::map<unsigned, uint64_t> replies = replies_;
  lock.unlock();
  return Body("text/plain; version=0.0.4; charset=utf-8", text + OwnMetrics(service_.LastStatus(), replies))
      .ReplyTo(request);
}

// Each message has a reply of its own, so there is no stream to open and no session to end.
WebReply Router::McpReply(const WebRequest& request, const Viewer& viewer) {
  if (auto refusal = FirstOf(RefuseOtherMethods(request, "POST"), RefuseOtherTypes(request))) return *refusal;
  if (const std::string_view version = request.Header("mcp-protocol-version");
      !version.empty() && !McpSession::Speaks(version)) {
    return ErrorReply(400, {.message = "this version of MCP is not supported",
                            .remedy = "Begin with initialize, which names one that is."});
  }
  McpSession::Reply reply = McpSession(service_, {.viewer = viewer}).Handle(request.body);
  if (!reply.text) return {.status = 202};
  WebReply web = Body(kJsonType, *std::move(reply.text)).ReplyTo(request);
  if (reply.malformed) web.status = 400;
  return web;
}

WebReply Router::RouteViewer(const WebRequest& request, const Viewer& viewer) {
  if (request.path == "/mcp") return McpReply(request, viewer);
  std::string_view route = request.path == kMapPath ? std::string_view("/ui/v1/inventory") : request.path;
  std::vector<std::string> paths = {"/api/openapi.json"};
  const bool may_be_command = ConsumePrefix(route, "/api/v1/") || ConsumePrefix(route, "/ui/v1/");
  for (const Command& command : Commands()) {
    if (may_be_command && route == RouteOf(command)) return CommandReply(command, request, viewer);
    paths.push_back("/api/v1/" + RouteOf(command));
  }
  if (!Has(std::array{"/api/openapi.json", "/ui/v1/meta", "/metrics"}, request.path)) {
    return ErrorReply(
        404, {.message = "there is no such path", .remedy = Suggest(request.path.substr(0, 100), paths)});
  }
  if (auto refusal = RefuseOtherMethods(request, "GET, HEAD")) return *refusal;
  if (request.path == "/metrics") return MetricsReply(request, viewer);
  return request.path == "/ui/v1/meta" ? ReplyWith(MetaContent(request, viewer), request)
                                       : openapi_.ReplyTo(request);
}

// The probes and the page's own files say nothing about any cluster, and need no token.
WebReply Router::Route(const WebRequest& request) {
  if (auto refusal = guard_.CheckSite(request)) return *refusal;
  if (!IsQuick(request)) {
    const tl::expected<Viewer, WebReply> viewer = guard_.Identify(request);
    return viewer ? RouteViewer(request, *viewer) : viewer.error();
  }
  if (auto refusal = RefuseOtherMethods(request, "GET, HEAD")) return *refusal;
  if (const auto* file = FindOrNull(files_, request.path)) return (*file)->ReplyTo(request);
  return request.path == "/healthz" || service_.LastStatus().has_data
             ? PlainReply(200, "ok\n")
             : PlainReply(503, "no cluster has been read\n");
}

WebReply Router::Answer(const WebRequest& request) {
  WebReply reply = Route(request);
  const std::scoped_lock lock(counting_);
  ++replies_[reply.status];
  return reply;
}

}  // namespace gpuplan
