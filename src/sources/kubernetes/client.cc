#include "sources/kubernetes/client.h"

#include <set>

#include "base/text.h"
#include "formats/objects/decode.h"
#include "formats/text/encodings.h"

namespace gpuplan {
namespace {

constexpr std::string_view kApiServer = "the Kubernetes API server";
constexpr int kPageSize = 500;
constexpr int kMostRestarts = 3;
constexpr size_t kMostPages = 20'000;

std::string VersionPath(const std::string& api_version) {
  return fmt::format("/{}/{}", Contains(api_version, "/") ? "apis" : "api", api_version);
}

Failure ApiFailure(const HttpReply& reply) {
  if (reply.status != 401) return UnexpectedReply(reply, kApiServer);
  return Unavailable(DescribeReply(reply) + ": the credentials are expired or not valid",
                     "Log in to the cluster again, or renew the token or certificate in the kubeconfig.");
}

ListError ListFailure(const HttpReply& reply, const Resource& resource) {
  if (reply.status == 403 && Trim(reply.body).starts_with('{')) {
    const std::string group =
        resource.Group().empty() ? "" : fmt::format(" in the group \"{}\"", resource.Group());
    const bool impersonation = Contains(reply.body, "cannot impersonate");
    const std::string remedy =
        impersonation
            ? "This account needs \"impersonate\" on that user or group."
            : fmt::format(R"(This account needs "list" on "{}"{}, in {}.)", resource.plural, group,
                          resource.only_namespace.empty() ? "a ClusterRole"
                                                          : "the namespace " + resource.only_namespace);
    return {Unavailable(DescribeReply(reply), remedy).value(), ListError::Cause::kForbidden};
  }
  if (reply.status == 410) {
    return {
        Unavailable(DescribeReply(reply),
                    "The list kept expiring before its last page. Try again when the server is less busy.")
            .value()};
  }
  return {ApiFailure(reply).value(),
          reply.status == 404 ? ListError::Cause::kAbsent : ListError::Cause::kOther};
}

HttpRequest PageRequest(const Resource& resource, const std::string& token) {
  // No resourceVersion: with 0, the server would ignore the limit.
  const std::string scope =
      resource.only_namespace.empty() ? "" : "/namespaces/" + PercentEncode(resource.only_namespace);
  HttpRequest request{.path = fmt::format("{}{}/{}?limit={}", VersionPath(resource.api_version), scope,
                                          resource.plural, kPageSize)};
  if (!resource.field_selector.empty()) {
    request.path += "&fieldSelector=" + PercentEncode(resource.field_selector);
  }
  if (!token.empty()) request.path += "&continue=" + PercentEncode(token);
  request.headers = {
      resource.metadata_only
          ? "Accept: application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json"
          : "Accept: application/json"};
  return request;
}

// Returns the token for the next page, which is empty after the last.
Result<std::string> ReadPage(const HttpReply& reply, const ListSink& sink, size_t& items) {
  std::string token;
  const DocumentSink page{.item =
                              [&](JsonView item, std::string_view /*list_kind*/) {
                                ++items;
                                sink.item(item);
                              },
                          .document = [&](JsonView list) -> Status {
                            token = list["metadata"]["continue"].Text();
                            return list.Has("items") ? Ok() : Status(UnexpectedReply(reply, kApiServer));
                          },
                          .unread_keys = UnreadKeys(sink.detail)};
  RETURN_IF_ERROR(ReadJsonReply(reply, kApiServer, page));
  return token;
}

}  // namespace

std::string Resource::Group() const {
  return Contains(api_version, "/") ? api_version.substr(0, api_version.find('/')) : "";
}

tl::expected<void, ListError> KubeClient::List(const Resource& resource, const ListSink& sink) {
  const auto fail = [&](ListError failure) {
    failure.error = failure.error.In("listing " + resource.plural);
    return tl::unexpected(std::move(failure));
  };
  std::string token;
  std::set<std::string> tokens;
  size_t items = 0;
  for (int restarts = 0;;) {
    progress_(items == 0 ? resource.plural : fmt::format("{} {}", items, resource.plural));
    const Result<HttpReply> reply = endpoint_->Send(PageRequest(resource, token));
    if (!reply) return fail({reply.error()});
    if (resource.only_namespace.empty()) NoteRight(resource, *reply);
    if (reply->status == 410 && restarts++ < kMostRestarts) {
      // The reply offers a token to go on with, but the list would then mix two moments.
      sink.restart();
      token.clear();
      tokens.clear();
      items = 0;
      continue;
    }
    if (reply->status != 200) return fail(ListFailure(*reply, resource));
    const Result<std::string> next = ReadPage(*reply, sink, items);
    if (!next) return fail({next.error()});
    token = *next;
    if (token.empty()) return {};
    if (!tokens.insert(token).second || tokens.size() > kMostPages) {
      return fail(
          {Unavailable("the pages never end", "Check for a cache or proxy that ignores the query string.")
               .value()});
    }
  }
}

Result<std::optional<JsonDocument>> KubeClient::GetConfigMap(const std::string& ns, const std::string& name) {
  ASSIGN_OR_RETURN(const HttpReply reply,
                   endpoint_->Send({.path = fmt::format("/api/v1/namespaces/{}/configmaps/{}",
                                                        PercentEncode(ns), PercentEncode(name)),
                                    .headers = {"Accept: application/json"}}));
  rights_.push_back({"", "configmaps", "get", reply.status != 403, name});
  if (reply.status == 404) return std::nullopt;
  if (reply.status == 403) {
    return Unavailable(DescribeReply(reply),
                       fmt::format(R"(This account needs "get" on the ConfigMap "{}".)", name));
  }
  if (reply.status != 200) return ApiFailure(reply);
  return ParseJsonReply(reply, kApiServer);
}

void KubeClient::Probe(const Resource& resource) {
  const Result<HttpReply> reply = endpoint_->Send(
      {.path = fmt::format("{}/{}?limit=1", VersionPath(resource.api_version), resource.plural)});
  if (reply) NoteRight(resource, *reply);
}

void KubeClient::NoteRight(const Resource& resource, const HttpReply& reply) {
  const auto is_same = [&](const Right& right) {
    return right.group == resource.Group() && right.resource == resource.plural;
  };
  if ((reply.status != 200 && reply.status != 403) || std::ranges::any_of(rights_, is_same)) return;
  rights_.push_back({resource.Group(), resource.plural, "list", reply.status == 200});
}

Result<JsonDocument> KubeClient::Get(const std::string& path) {
  if (const JsonDocument* known = FindOrNull(discovery_, path)) return *known;
  ASSIGN_OR_RETURN(const HttpReply reply,
                   endpoint_->Send({.path = path, .headers = {"Accept: application/json"}}));
  if (reply.status != 200) return ApiFailure(reply);
  ASSIGN_OR_RETURN(const JsonDocument parsed, ParseJsonReply(reply, kApiServer));
  return discovery_[path] = parsed;
}

// Asking first tells "not installed" from "forbidden": a list of an uninstalled kind can give 403 too.
Result<std::optional<Resource>> KubeClient::Discover(std::string_view group, std::string_view kind) {
  ASSIGN_OR_RETURN(const JsonDocument groups, InContext("reading /apis", Get("/apis")));
  std::vector<std::string> versions;
  for (const JsonView served : groups.Root()["groups"].Elements()) {
    if (served["name"].Text() != group) continue;
    versions.push_back(served["preferredVersion"]["groupVersion"].Text());
    for (const JsonView version : served["versions"].Elements()) {
      versions.push_back(version["groupVersion"].Text());
    }
  }
  for (const std::string& version : versions) {
    if (version.empty()) continue;
    ASSIGN_OR_RETURN(const JsonDocument resources,
                     InContext("reading " + VersionPath(version), Get(VersionPath(version))));
    for (const JsonView resource : resources.Root()["resources"].Elements()) {
      const std::string plural = resource["name"].Text();
      if (resource["kind"].Text() == kind && !Contains(plural, "/")) {
        return Resource{std::string(kind), PercentEncode(plural), version, false,
                        resource["namespaced"].Boolean() == true};
      }
    }
  }
  return std::nullopt;
}

}  // namespace gpuplan
