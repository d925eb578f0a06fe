#include "sources/prometheus/load_query.h"

#include "base/text.h"
#include "sources/choose.h"
#include "sources/kubernetes/connect.h"
#include "sources/prometheus/connect.h"
#include "sources/prometheus/discovery.h"

namespace gpuplan {
namespace {

constexpr const char* kNameOneStore = "Name it with --prometheus URL.";

Result<ClusterSource> SourceToQuery(const SourceOptions& options, const Settings& settings) {
  Result<std::vector<ClusterSource>> sources = ChooseSources(options, settings, {});
  if (!sources && sources.error().kind == Error::Kind::kUnavailable) {
    return Unavailable("--query needs a Prometheus, and " + sources.error().message, kNameOneStore);
  }
  if (!sources) return Failure(sources.error());
  if (sources->size() > 1) {
    return BadInput("--query reads one store, and there are several clusters", "Choose one with --cluster.");
  }
  return std::move(sources->front());
}

// A store takes the query for its request rate, and so drops copies and adds up the series.
Result<std::unique_ptr<PrometheusStore>> StoreForQuery(const std::string& query, Time clock,
                                                       const SourceOptions& options, const Settings& settings,
                                                       Notes& notes) {
  ASSIGN_OR_RETURN(ClusterSource source, SourceToQuery(options, settings));
  source.prometheus.qps_query = query;
  if (source.prometheus.NamesAStore()) {
    ASSIGN_OR_RETURN(PrometheusAddress address,
                     AddressOfNamedStore(source.prometheus, options.request_timeout));
    return std::make_unique<PrometheusStore>(std::make_unique<PrometheusApi>(std::move(address)), query);
  }
  if (!source.kube || !source.prometheus.url.empty()) {
    return BadInput("--query needs a Prometheus", kNameOneStore);
  }
  ASSIGN_OR_RETURN(const auto endpoint,
                   ConnectToApiServer(*source.kube, options.request_timeout, options.may_prompt));
  KubeClient client(endpoint, [](const std::string& /*doing*/) {});
  ASSIGN_OR_RETURN(auto store,
                   DiscoverPrometheus(client, source.kube->in_cluster, source.prometheus, {clock}));
  notes.Chose("note.discovered", {{"store", store->Name()}});
  return store;
}

// The store reads the history of a rate that it has seen. This one may be absent for part of a day.
Status FindQueriedLoad(PrometheusStore& store, Time clock) {
  for (std::chrono::hours back{0}; back <= std::chrono::hours(24); ++back) {
    const Result<std::vector<Sample>> latest = store.Latest(Signal::kRequestsPerSecond, clock - back);
    if (!latest && latest.error().kind == Error::Kind::kBadInput) {
      return BadInput(ReplaceAll(latest.error().message, "--qps-query", "--query"), latest.error().remedy);
    }
    if (!latest) return Failure(latest.error().In("Prometheus"));
    if (!latest->empty()) return Ok();
  }
  return Unavailable(fmt::format("--query gives no samples in the 24h before {}", FormatTime(clock)),
                     "Check its names and labels. For a series that has ended, add --at TIME.");
}

}  // namespace

Result<std::vector<LoadSample>> QueryLoad(const std::string& query, const Range& range,
                                          const SourceOptions& options, const Settings& settings,
                                          Notes& notes) {
  ASSIGN_OR_RETURN(const auto store, StoreForQuery(query, range.end, options, settings, notes));
  RETURN_IF_ERROR(FindQueriedLoad(*store, range.end));
  ASSIGN_OR_RETURN(const std::vector<Series> totals,
                   InContext("Prometheus", store->Read(Signal::kRequestsPerSecond, range, {})));
  for (const std::string& warning : store->TakeWarnings()) {
    notes.Gap("note.store-warning", {{"input", store->Name()}, {"warning", warning}});
  }
  std::vector<LoadSample> samples;
  samples.reserve(range.Count());
  for (const Series& total : totals) {
    for (const Step& step : total.steps) samples.push_back({step.end, step.mean});
  }
  return samples;
}

}  // namespace gpuplan
