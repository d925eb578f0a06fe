#include "sources/prometheus/api.h"

#include "base/collections.h"
#include "base/text.h"
#include "formats/json/json.h"
#include "formats/metrics/api_reply.h"
#include "formats/metrics/exposition.h"
#include "formats/objects/alert_rules.h"
#include "formats/text/encodings.h"

namespace gpuplan {
namespace {

constexpr std::string_view kPrometheusApi =
    "a Prometheus API (Mimir's is under /prometheus, a VictoriaMetrics cluster's under /select/0/prometheus)";

// Thanos and VictoriaMetrics answer with what they have when a shard is down, unless told not to. The other
// stores ignore these.
constexpr std::string_view kWholeAnswersOnly = "&dedup=true&partial_response=false&deny_partial_response=1";

// Past its raw retention, Thanos has only 5-minute and hourly aggregates, and uses them only when it is asked
// to. They keep the maximum and the mean. The other stores ignore this too.
std::string_view ResolutionFor(Duration step) {
  if (step >= std::chrono::hours(1)) return "&max_source_resolution=1h";
  return step >= std::chrono::minutes(5) ? "&max_source_resolution=5m" : "";
}

std::string TimeParameter(Time time) { return fmt::format("{:.3f}", ToUnixSeconds(time)); }

Result<std::vector<RawSeries>> ReadAnswer(const HttpReply& reply, std::vector<std::string>& warnings) {
  std::vector<RawSeries> all;
  std::vector<std::string> scalar;  // Its result is a bare [time, "value"].
  const DocumentSink sink{.item =
                              [&](JsonView item, std::string_view /*list_kind*/) {
                                if (item.IsScalar()) return scalar.push_back(item.Text());
                                if (Result<RawSeries> series = DecodeApiSeries(item)) {
                                  return all.push_back(*std::move(series));
                                }
                                if (!Has(warnings, "a series is malformed")) {
                                  warnings.emplace_back("a series is malformed");
                                }
                              },
                          .document = [&](JsonView document) -> Status {
                            const Result<std::vector<std::string>> said = CheckApiReply(document);
                            if (!said || !IsApiReply(document)) return UnexpectedReply(reply, kPrometheusApi);
                            for (const std::string& warning : *said) {
                              if (!Has(warnings, warning)) warnings.push_back(warning);
                            }
                            return Ok();
                          }};
  RETURN_IF_ERROR(ReadJsonReply(reply, kPrometheusApi, sink));
  if (const auto value = scalar.size() == 2 ? ParseSampleValue(scalar[1]) : std::nullopt) {
    all.push_back({.points = {{.value = *value}}});
  }
  return all;
}

}  // namespace

PrometheusApi::Answer PrometheusApi::Query(const std::string& query, Time at) {
  return Call("query", fmt::format("query={}&time={}", PercentEncode(query), TimeParameter(at)));
}

PrometheusApi::Answer PrometheusApi::QueryRange(const std::string& query, const Range& range) {
  return Call(
      "query_range",
      fmt::format("query={}&start={}&end={}&step={}", PercentEncode(query),
                  TimeParameter(range.start + range.step), TimeParameter(range.end), ToSeconds(range.step)),
      ResolutionFor(range.step));
}

std::vector<KnownAlert> PrometheusApi::AlertRules() {
  const Result<HttpReply> reply =
      address_.endpoint->Send({.path = address_.prefix + "/api/v1/rules?exclude_alerts=true&type=alert",
                               .headers = address_.headers});
  if (!reply || reply->status != 200) return {};
  const Result<JsonDocument> rules = ParseJsonReply(*reply, kPrometheusApi);
  return rules ? DecodeAlertRules(rules->Root()["data"]["groups"]) : std::vector<KnownAlert>();
}

PrometheusApi::Answer PrometheusApi::Call(std::string_view method, std::string parameters,
                                          std::string_view hints) {
  HttpRequest request{.path = fmt::format("{}/api/v1/{}", address_.prefix, method),
                      .headers = address_.headers};
  // GET, since a POST through the API server would need the verb "create". But libcurl 7 does not sort a
  // query before it signs it, so a signed request is a form.
  if (address_.signed_requests) {
    request.form = std::move(parameters);
  } else {
    request.path += fmt::format("?{}{}{}", parameters, kWholeAnswersOnly, hints);
  }
  const Result<HttpReply> reply = address_.endpoint->Send(request);
  if (!reply) return tl::unexpected(QueryError{reply.error()});
  if (reply->status != 200) return tl::unexpected(Explain(*reply));
  Result<std::vector<RawSeries>> answer = ReadAnswer(*reply, warnings_);
  if (!answer) return tl::unexpected(QueryError{answer.error()});
  return *std::move(answer);
}

QueryError PrometheusApi::Explain(const HttpReply& reply) const {
  const auto fail = [&](std::string remedy) {
    return Unavailable(DescribeReply(reply), std::move(remedy)).value();
  };
  if (reply.status == 403 && address_.through_api_server) {
    return {
        fail(R"(This account needs "get" on "services/proxy". Or name the store with --prometheus URL.)")};
  }
  if (reply.status == 401 || reply.status == 403) {
    if (Contains(reply.body, "no org id")) return {fail("Name the tenant with --prometheus-tenant.")};
    return {fail(
        address_.through_api_server
            ? "The API server does not pass credentials on. Name the store with --prometheus URL and "
              "--prometheus-token-file."
            : "The credentials are missing, expired or not allowed. Give them with --prometheus-token-file, "
              "--prometheus-token-command or --prometheus-user.")};
  }
  if ((reply.status == 400 || reply.status == 422) && Trim(reply.body).starts_with('{')) {
    const std::string body = Lower(reply.body);
    const bool too_large = Contains(body, "too many samples") || Contains(body, "maxsamples");
    return {fail(too_large ? "Raise the store's limit on samples per query." : "Check the query."), too_large,
            true};
  }
  return {UnexpectedReply(reply, kPrometheusApi).value()};
}

}  // namespace gpuplan
