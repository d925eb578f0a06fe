#include "sources/cluster_source.h"

#include "base/text.h"
#include "fleet/layout.h"
#include "formats/metrics/subject.h"
#include "sources/dce/cluster.h"
#include "sources/history/cluster_label.h"
#include "sources/history/joined.h"
#include "sources/history/past.h"
#include "sources/kubernetes/connect.h"
#include "sources/kubernetes/objects.h"
#include "sources/kubernetes/survey.h"
#include "sources/prometheus/connect.h"
#include "sources/prometheus/discovery.h"

namespace gpuplan {
namespace {

bool MayHaveGpus(const Objects& objects) {
  return !objects.Listed("Node") ||
         std::ranges::any_of(objects.nodes, [](const Node& node) { return DescribeNode(node).has_value(); });
}

// When to look for a cluster's GPU metrics, until some are found.
std::vector<Time> MomentsToTry(const Needs& needs, Time clock) {
  std::vector<Time> moments = {clock};
  if (!needs.window) return moments;
  constexpr int kTries = 4;
  const Interval window = needs.window(clock);
  for (int i = kTries; i > 0; --i) {
    moments.push_back(std::min(clock, window.start + window.Length() * (2 * i - 1) / (2 * kTries)));
  }
  return moments;
}

void StoreFailed(ClusterSource& source, const Error& error) {
  source.obstacles.push_back(error);
  source.inputs.access.store_error = error;
}

// DRA objects or pods can stand in for Nodes.
bool TellsOfGpus(const Objects& objects) {
  return objects.Listed("Node") || !objects.slices.empty() || !objects.claims.empty() ||
         std::ranges::any_of(objects.pods, UsesGpus);
}

Status ReadApiServer(ClusterSource& source, const KubeTarget& target, const SourceOptions& options,
                     const Needs& needs, Time clock) {
  ASSIGN_OR_RETURN(const auto endpoint,
                   ConnectToApiServer(target, options.request_timeout, options.may_prompt));
  KubeClient client(endpoint, [&](const std::string& doing) { options.progress(source.inputs.name, doing); });
  if (!target.ns.empty()) source.inputs.usual_namespace = target.ns;
  Needs here = needs;
  if (needs.home == "") here.home = source.inputs.usual_namespace;
  ASSIGN_OR_RETURN(LiveObjects live, ListObjects(client, here, source.notes));
  source.inputs.objects = std::move(live.objects);
  if (live.nodes_forbidden) source.obstacles.push_back(*live.nodes_forbidden);
  if (options.at) source.notes.Assume("note.objects-are-current");
  const bool discovers = source.prometheus.url.empty() && needs.telemetry;
  const Notes::About telemetry(source.notes, Note::Topic::kTelemetry);
  if (auto store = discovers ? DiscoverPrometheus(client, target.in_cluster, source.prometheus,
                                                  MomentsToTry(needs, clock))
                             : nullptr;
      !store) {
    if (MayHaveGpus(source.inputs.objects) || needs.window) StoreFailed(source, store.error());
  } else if (*store) {
    source.notes.Chose("note.discovered", {{"store", (*store)->Name()}});
    source.stores.push_back(*std::move(store));
  }
  if (needs.survey) {
    source.inputs.access.rights =
        SurveyRights(client, discovers && !target.in_cluster, !source.stores.empty());
  }
  return Ok();
}

// False if the store cannot be read.
Result<bool> SelectCluster(ClusterSource& source, MetricStore& store, const std::vector<Time>& moments) {
  const std::string& given = source.prometheus.selector;
  if (given == "none") return true;
  if (!given.empty()) {
    ASSIGN_OR_RETURN(Selector selector, ParseSelector(given));
    store.Select(std::move(selector));
    return true;
  }
  Result<std::vector<Labels>> series;
  for (auto at = moments.begin(); at != moments.end() && series && series->empty(); ++at) {
    series = store.GpuLabels(*at);
  }
  if (!series) {
    StoreFailed(source, series.error().In(source.dce ? "Insight" : "Prometheus"));
    return false;
  }
  ASSIGN_OR_RETURN(ClusterMatch match, InContext(store.Name(), InferClusterLabel(*series, source.inputs.name,
                                                                                 source.inputs.objects)));
  source.uuids.merge(match.uuids);
  if (match.selector) {
    source.notes.Chose(match.nodes > 0 ? "note.cluster-label" : "note.cluster-label-unchecked",
                       {{"store", store.Name()},
                        {"label", match.selector->label},
                        {"value", match.selector->value},
                        {"count", match.nodes}});
    store.Select(*match.selector);
  }
  return true;
}

Result<Readings> ReadGpuSignals(MetricStore& store, Time clock) {
  Readings readings;
  for (const Signal signal : AllOf<Signal>()) {
    if (signal == Signal::kRequestsPerSecond) continue;
    ASSIGN_OR_RETURN(std::vector<Sample> samples, store.Latest(signal, clock));
    if (!samples.empty()) readings[signal] = std::move(samples);
  }
  return readings;
}

Status ReadRequestRate(ClusterSource& source, MetricStore& store, Time clock) {
  const Notes::About demand(source.notes, Note::Topic::kDemand);
  if (source.shares_unlabelled_store && source.prometheus.qps_query.empty()) {
    source.notes.Assume("note.qps-not-separable", {{"store", store.Name()}});
    return Ok();
  }
  Result<std::vector<Sample>> rate = store.Latest(Signal::kRequestsPerSecond, clock);
  if (!rate && rate.error().kind == Error::Kind::kBadInput) return Failure(rate.error());
  if (!rate) source.notes.Gap(rate.error().In("reading QPS"));
  if (rate && !rate->empty()) source.inputs.latest[Signal::kRequestsPerSecond] = *std::move(rate);
  return Ok();
}

void ReadLabelSchemes(ClusterSource& source, MetricStore& store, Time clock) {
  const Notes::About labels(source.notes, Note::Topic::kLabelSchemes);
  const Result<std::vector<Labels>> series = store.GpuLabels(clock);
  if (!series) return source.notes.Gap(series.error().In("reading labels"));
  Append(source.inputs.schemes, DescribeLabels(*series));
  source.inputs.selector = FirstOf(source.inputs.selector, store.Selected());
}

// What stood in the way is a gap if there is something to go on, and fatal if there is not.
Status CheckEnoughWasRead(ClusterSource& source, const Needs& needs, bool has_readings, bool has_stores) {
  const Objects& objects = source.inputs.objects;
  const bool may_simulate = !objects.cluster_queues.empty() || objects.HasVolcano() ||
                            !objects.node_pools.empty() ||
                            ((!needs.telemetry || needs.alert_rules) && !objects.quotas.empty());
  const bool is_lost = !has_readings && !needs.home;
  if (is_lost && !objects.Listed("Node") && !source.obstacles.empty() && (needs.telemetry || !may_simulate)) {
    return Failure(source.obstacles.front());
  }
  if (is_lost && !TellsOfGpus(objects) && !may_simulate && (!needs.window || !has_stores)) {
    return Unavailable(
        "there are no Nodes and no current GPU metrics, so nothing says which GPUs exist",
        "Add the output of `kubectl get nodes -o json`, or dcgm-exporter's metrics. If that list is empty, "
        "check kubectl's context.");
  }
  const std::optional<Error>& store_error = source.inputs.access.store_error;
  for (const Error& obstacle : source.obstacles) {
    const bool is_of_store = store_error && store_error->message == obstacle.message;
    const Notes::About topic(source.notes, is_of_store ? Note::Topic::kTelemetry : Note::Topic::kAny);
    source.notes.Gap(obstacle);
  }
  return Ok();
}

}  // namespace

Status Connect(ClusterSource& source, const SourceOptions& options, const Needs& needs, Time clock) {
  if (source.kube) {
    RETURN_IF_ERROR(ReadApiServer(source, *source.kube, options, needs, clock));
  }
  if (source.dce) {
    RETURN_IF_ERROR(ReadDceCluster(*source.dce, needs, clock, source));
  }
  if (const PrometheusSettings& settings = source.prometheus; settings.NamesAStore() && needs.telemetry) {
    ASSIGN_OR_RETURN(PrometheusAddress address, AddressOfNamedStore(settings, options.request_timeout));
    source.stores.push_back(std::make_unique<PrometheusStore>(
        std::make_unique<PrometheusApi>(std::move(address)), settings.qps_query));
  }
  const Notes::About telemetry(source.notes, Note::Topic::kTelemetry);
  if (!needs.telemetry) source.stores.clear();
  options.progress(source.inputs.name, "metrics");
  for (std::unique_ptr<MetricStore>& store : std::exchange(source.stores, {})) {
    ASSIGN_OR_RETURN(const bool readable, SelectCluster(source, *store, MomentsToTry(needs, clock)));
    if (readable) source.stores.push_back(std::move(store));
  }
  return Ok();
}

Status ReadTelemetry(ClusterSource& source, const SourceOptions& options, const Needs& needs, Time clock) {
  ClusterInputs& inputs = source.inputs;
  const Notes::About telemetry(source.notes, Note::Topic::kTelemetry);
  inputs.shares_store |= source.shares_unlabelled_store;
  bool has_readings = false;
  for (std::unique_ptr<MetricStore>& store : source.stores) {
    Result<Readings> readings = ReadGpuSignals(*store, clock);
    if (!readings) {
      StoreFailed(source, readings.error().In(source.dce ? "Insight" : "Prometheus"));
      store.reset();
      continue;
    }
    if (!Has(inputs.access.stores, store->Name())) inputs.access.stores.push_back(store->Name());
    if (readings->empty() && !source.dce && !source.is_capture && MayHaveGpus(inputs.objects)) {
      source.notes.Warn("note.no-gpu-metrics", {{"store", store->Name()}, {"time", clock}});
    }
    has_readings |= !readings->empty();
    for (auto& [signal, samples] : *readings) Append(inputs.latest[signal], std::move(samples));
    if (needs.demand) {
      RETURN_IF_ERROR(ReadRequestRate(source, *store, clock));
    }
    if (needs.label_schemes) ReadLabelSchemes(source, *store, clock);
    if (needs.alert_rules) Append(inputs.objects.alert_rules, store->AlertRules());
  }
  std::erase(source.stores, nullptr);
  const bool has_stores = !source.stores.empty();
  source.history = std::make_shared<JoinedHistory>(std::move(source.stores));
  options.progress(inputs.name, "history");
  inputs.past = ReadPast(*source.history, inputs, needs.past, clock, source.notes);
  if (needs.demand && !source.prometheus.qps_query.empty() &&
      !inputs.latest.contains(Signal::kRequestsPerSecond)) {
    const Notes::About demand(source.notes, Note::Topic::kDemand);
    source.notes.Warn("note.qps-query-empty");
  }
  return CheckEnoughWasRead(source, needs, has_readings, has_stores);
}

}  // namespace gpuplan
