#include "server/guard.h"

#include <set>

#include "commands/service/digest.h"
#include "sources/files/file.h"

namespace gpuplan {
namespace {

// "a,b", or "*" for all.
Result<Viewer> ParseScope(std::string_view text) {
  if (Trim(text) == "*") return Viewer();
  std::set<std::string> namespaces;
  const std::string list = ReplaceAll(ReplaceAll(text, " ", ","), "\t", ",");
  for (const std::string_view name : Split(list, ',')) {
    if (name.empty()) continue;
    // It is not repeated, since it could be the second half of a token.
    if (!IsNamespaceName(name)) {
      return BadInput("a namespace is not a valid name", "List namespaces with commas, or write * for all.");
    }
    namespaces.emplace(name);
  }
  if (namespaces.empty()) {
    return BadInput("no namespace is named", "List namespaces with commas, or write * for all.");
  }
  return Viewer{std::vector(namespaces.begin(), namespaces.end())};
}

tl::unexpected<WebReply> Refusal(unsigned status, std::string message, std::string remedy) {
  WebReply reply = ErrorReply(status, {.message = std::move(message), .remedy = std::move(remedy)});
  if (status == 401) reply.headers.emplace_back("WWW-Authenticate", "Bearer realm=\"gpuplan\"");
  return tl::unexpected(std::move(reply));
}

}  // namespace

std::vector<Parameter> Guard::Parameters() {
  using Kind = Parameter::Kind;
  return InGroup("Access",
                 {{.name = "listen-token-file",
                   .value_name = "PATH",
                   .help = "A token on each line, and after it any namespaces that it is limited to"},
                  {.name = "listen-trusted-proxy",
                   .value_name = "IP|CIDR",
                   .help = "An auth proxy whose word on who the user is will do",
                   .kind = Kind::kList},
                  {.name = "listen-user-header",
                   .value_name = "NAME",
                   .help = "Where it names the user",
                   .fallback = "X-Forwarded-User"},
                  {.name = "listen-groups-header",
                   .value_name = "NAME",
                   .help = "Where it lists their groups",
                   .fallback = "X-Forwarded-Groups"},
                  {.name = "listen-group",
                   .value_name = "GROUP=NAMESPACES|*",
                   .help = "What a group may see; other users are then refused",
                   .kind = Kind::kRepeated},
                  {.name = "listen-host",
                   .value_name = "NAME",
                   .help = "A DNS name by which the server is reached",
                   .kind = Kind::kList}});
}

Status Guard::ReadTokens(const std::string& path) {
  ASSIGN_OR_RETURN(const std::string text, ReadTextFile(path));
  size_t number = 0;
  for (const std::string_view untrimmed : Split(text, '\n')) {
    const std::string_view line = Trim(untrimmed);
    const std::string place = fmt::format("{}: line {}", path, ++number);
    if (line.empty() || line.starts_with('#')) continue;
    const size_t end = std::min(line.find_first_of(" \t"), line.size());
    ASSIGN_OR_RETURN(Viewer viewer, InContext(place, ParseScope(end < line.size() ? line.substr(end) : "*")));
    if (!tokens_.emplace(SecretDigest(line.substr(0, end)), std::move(viewer)).second) {
      return BadInput(place + ": the token is on an earlier line too", "Give each token once.");
    }
  }
  return tokens_.empty()
             ? Status(BadInput(path + ": it holds no token",
                               "Write one on a line, such as the output of `openssl rand -hex 24`."))
             : Ok();
}

Result<Guard> Guard::From(const Values& values, const ListenAddress& address) {
  Guard guard;
  if (values.Given("listen-token-file")) {
    RETURN_IF_ERROR(guard.ReadTokens(values.Text("listen-token-file")));
  }
  for (const std::string& text : values.All("listen-trusted-proxy")) {
    const std::optional<Network> network = Network::Parse(text);
    if (!network) {
      return BadInput(fmt::format("--listen-trusted-proxy: \"{}\" is not an address", Excerpt(text)),
                      "Write it as 10.0.0.7 or 10.0.0.0/24.");
    }
    guard.proxies_.push_back(*network);
  }
  for (const std::string& text : values.All("listen-group")) {
    const size_t equals = text.rfind('=');
    if (equals == std::string::npos || equals == 0 || guard.proxies_.empty()) {
      return BadInput("--listen-group needs a group, its namespaces and a proxy",
                      "Write GROUP=NAMESPACE, and add --listen-trusted-proxy.");
    }
    ASSIGN_OR_RETURN(guard.groups_[text.substr(0, equals)],
                     InContext("--listen-group", ParseScope(text.substr(equals + 1))));
  }
  if (!address.is_loopback && guard.tokens_.empty() && guard.proxies_.empty()) {
    return BadInput(fmt::format("anyone who can reach {} could read every namespace's names", address.host),
                    "Add --listen-token-file or --listen-trusted-proxy, or listen on 127.0.0.1.");
  }
  guard.user_header_ = Lower(values.Text("listen-user-header"));
  guard.groups_header_ = Lower(values.Text("listen-groups-header"));
  for (const std::string& host : values.All("listen-host")) {
    guard.hosts_.push_back(Lower(SplitHostAndPort(host).first));
  }
  return guard;
}

// Another site can point a name of its own at us, but it cannot be an IP address or localhost.
bool Guard::IsOurName(std::string_view host) const {
  return host == "localhost" || Has(hosts_, host) || (!Contains(host, "/") && Network::Parse(host));
}

std::optional<WebReply> Guard::CheckSite(const WebRequest& request) const {
  const std::string host = Lower(request.Header("host"));
  if (!IsOurName(SplitHostAndPort(host).first) || Contains(host, ",")) {
    return Refusal(403, fmt::format("this server does not answer to the name \"{}\"", Excerpt(host)),
                   "Use its IP address, or start it with --listen-host NAME.")
        .value();
  }
  const std::string sent = Lower(request.Header("origin"));
  std::string_view origin = sent;
  const bool is_web = ConsumePrefix(origin, "http://") || ConsumePrefix(origin, "https://");
  const bool is_ours = is_web && (origin == host || Has(hosts_, origin));
  // A link to a page is welcome. Anything else that another site makes a browser ask for is not.
  const bool is_embedded =
      request.Header("sec-fetch-site") == "cross-site" && request.Header("sec-fetch-dest") != "document";
  if ((sent.empty() || is_ours) && !is_embedded) return std::nullopt;
  return Refusal(403, "a page of another site made this request",
                 "Open this server's own page, or call it from a program.")
      .value();
}

tl::expected<Viewer, WebReply> Guard::ViewerOfGroups(std::string_view groups) const {
  if (groups_.empty()) return Viewer();
  std::set<std::string> namespaces;
  for (const std::string_view name : Split(groups, ',')) {
    const Viewer* granted = FindOrNull(groups_, Trim(name));
    if (granted != nullptr && !granted->namespaces) return Viewer();
    if (granted != nullptr) namespaces.insert(granted->namespaces->begin(), granted->namespaces->end());
  }
  if (namespaces.empty()) {
    return Refusal(403, "none of your groups may use this server",
                   "Ask whoever runs it to add one with --listen-group.");
  }
  return Viewer{std::vector(namespaces.begin(), namespaces.end())};
}

tl::expected<Viewer, WebReply> Guard::Identify(const WebRequest& request) const {
  if (tokens_.empty() && proxies_.empty()) return Viewer();
  const std::string_view credential = request.Header("authorization");
  constexpr std::string_view kBearer = "bearer ";
  if (Lower(credential.substr(0, kBearer.size())) == kBearer) {
    if (const Viewer* viewer = FindOrNull(tokens_, SecretDigest(Trim(credential.substr(kBearer.size()))))) {
      return *viewer;
    }
  }
  const std::optional<Network> peer = Network::Parse(request.peer);
  const bool is_proxy =
      peer && std::ranges::any_of(proxies_, [&](const Network& proxy) { return proxy.Holds(*peer); });
  if (is_proxy && !request.Header(user_header_).empty()) {
    return ViewerOfGroups(request.Header(groups_header_));
  }
  if (tokens_.empty()) {
    return Refusal(403, "the request did not come signed in through the auth proxy",
                   "Open the proxy's address.");
  }
  return Refusal(401, credential.empty() ? "this server needs a token" : "the token is not valid",
                 "Send the header Authorization: Bearer TOKEN.");
}

}  // namespace gpuplan
