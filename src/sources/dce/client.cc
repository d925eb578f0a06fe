#include "sources/dce/client.h"

#include "base/collections.h"
#include "base/text.h"
#include "formats/metrics/exposition.h"
#include "formats/text/encodings.h"

namespace gpuplan {
namespace {

constexpr std::string_view kDceServer = "DaoCloud Enterprise";

int64_t WholeSeconds(Time time) {
  return std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count();
}

RawSeries DecodeInsightSeries(JsonView item) {
  RawSeries series{.name = item["metric"]["__name__"].Text()};
  for (const auto& [key, value] : item["metric"].Members()) {
    if (key != "__name__") series.labels.Add(key, value.Text());
  }
  const JsonView values = item["values"];
  for (const JsonView point : values.IsArray() ? values.Elements() : std::vector{values}) {
    // The unit of the timestamp is not stated.
    const double time = point["timestamp"].Number().value_or(0);
    if (const auto value = ParseSampleValue(point["value"].Text())) {
      series.points.push_back({FromUnixSeconds(time > 1e11 ? time / 1000 : time), *value});
    }
  }
  return series;
}

}  // namespace

DceClient::DceClient(const DceLogin& login)
    : host_(login.host), endpoint_(login.connection, [credential = login.credential] {
        return Result<Credential>(credential);
      }) {}

Result<JsonDocument> DceClient::Get(const std::string& path) {
  ASSIGN_OR_RETURN(const HttpReply reply, endpoint_.Send({.path = path}));
  if (reply.status == 401) {
    return Unavailable(DescribeReply(reply) + ": the DCE token is expired or not valid",
                       DceLoginRemedy(host_));
  }
  if (reply.status == 403) {
    return Unavailable(DescribeReply(reply), "Ask for a DCE role that may view this cluster.");
  }
  if (reply.status != 200) return UnexpectedReply(reply, kDceServer);
  return ParseJsonReply(reply, kDceServer);
}

Status DceClient::List(const std::string& path, const std::function<void(JsonView)>& visit) {
  constexpr int64_t kMostPages = 10'000;
  int64_t seen = 0;
  for (int64_t page = 1; page <= kMostPages; ++page) {
    ASSIGN_OR_RETURN(const JsonDocument reply, Get(fmt::format("{}{}{}page={}&pageSize=200", kKpanda, path,
                                                               Contains(path, "?") ? '&' : '?', page)));
    const std::vector<JsonView> items = reply.Root()["items"].Elements();
    for (const JsonView item : items) visit(item);
    seen += std::ssize(items);
    // The server may cap the page size, and may leave out either count.
    const JsonView pagination = reply.Root()["pagination"];
    const bool more =
        page < pagination["pages"].Integer().value_or(0) || seen < pagination["total"].Integer().value_or(0);
    if (!more || items.empty()) return Ok();
  }
  return Unavailable("the pages never end", "Check for a cache or proxy that ignores the query string.");
}

Result<std::vector<std::string>> DceClient::GpuClusters() {
  std::vector<std::string> all;
  std::vector<std::string> with_gpus;
  RETURN_IF_ERROR(InContext("listing DCE's clusters", List("/clusters", [&](JsonView cluster) {
                              const std::string name = cluster["metadata"]["name"].Text();
                              if (name.empty() || Has(all, name)) return;
                              all.push_back(name);
                              if (cluster["status"]["gpuTotal"].Number() > 0) with_gpus.push_back(name);
                            })));
  if (all.empty()) {
    return Unavailable("DCE lists no clusters for this user", "Ask for a DCE role that may view them.");
  }
  return with_gpus.empty() ? all : with_gpus;
}

InsightApi::Answer InsightApi::Query(const std::string& query, Time at) {
  return Call("query", query, fmt::format("time={}", WholeSeconds(at)));
}

InsightApi::Answer InsightApi::QueryRange(const std::string& query, const Range& range) {
  return Call("queryrange", query,
              fmt::format("start={}&end={}&step={}", WholeSeconds(range.start + range.step),
                          WholeSeconds(range.end), ToSeconds(range.step)));
}

InsightApi::Answer InsightApi::Call(std::string_view method, const std::string& query,
                                    const std::string& times) {
  const Result<JsonDocument> reply =
      client_->Get(fmt::format("/apis/insight.io/v1alpha1/metric/{}?clusterName={}&query={}&{}", method,
                               PercentEncode(cluster_), PercentEncode(query), times));
  if (!reply) return tl::unexpected(QueryError{reply.error()});
  std::vector<RawSeries> all;
  for (const JsonView item : reply->Root()[method == "query" ? "vector" : "matrix"].Elements()) {
    all.push_back(DecodeInsightSeries(item));
  }
  return all;
}

}  // namespace gpuplan
