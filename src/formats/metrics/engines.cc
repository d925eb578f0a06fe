#include "formats/metrics/engines.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/collections.h"
#include "base/text.h"
#include "formats/metrics/subject.h"

namespace gpuplan {
namespace {

constexpr double kMillisecond = 1e-3;
constexpr double kMicrosecond = 1e-6;

class EngineTable {
 public:
  std::vector<EngineMetric> List() && {
    // Adapters and collectors rewrite the colon.
    for (const char* prefix : {"vllm:", "vllm_"}) AddVllm(Engine::kVllm, prefix);
    for (const char* prefix : {"sglang:", "sglang_"}) AddSglang(prefix);
    AddTriton();
    AddTgi();
    AddVllm(Engine::kNim, "");
    Add(kFailures, "request_failure_total");
    Add(kMostRunning, "num_request_max");
    Begin(Engine::kKserve, "");
    AddTimedRequests("request_predict_seconds");
    AddRay();
    AddProxies();
    return std::move(metrics_);
  }

 private:
  using enum Measure;

  void Begin(Engine engine, const char* prefix) {
    engine_ = engine;
    prefix_ = prefix;
  }

  EngineMetric& Add(Measure measure, const std::string& name) {
    return metrics_.emplace_back(EngineMetric{engine_, measure, prefix_ + name});
  }

  void AddWhere(Measure measure, const std::string& name, std::string_view label, std::string_view value) {
    metrics_.push_back({engine_, measure, prefix_ + name, label, value});
  }

  // The measure after a sum is its count.
  void AddHistogram(Measure sum, const std::string& name, double scale = 1) {
    Add(sum, name + "_sum").scale = scale;
    Add(static_cast<Measure>(static_cast<int>(sum) + 1), name + "_count");
  }

  void AddTimedRequests(const std::string& histogram) {
    Add(kRequests, histogram + "_count");
    AddHistogram(kLatencySum, histogram);
  }

  void AddTokens() {
    AddHistogram(kLatencySum, "e2e_request_latency_seconds");
    AddHistogram(kFirstTokenSum, "time_to_first_token_seconds");
    AddHistogram(kInterTokenSum, "inter_token_latency_seconds");
    AddHistogram(kInterTokenSum, "time_per_output_token_seconds");
    Add(kInputTokens, "prompt_tokens_total");
    Add(kOutputTokens, "generation_tokens_total");
  }

  void AddVllm(Engine engine, const char* prefix) {
    Begin(engine, prefix);
    Add(kRequests, "request_success_total");
    Add(kWaiting, "num_requests_waiting");
    Add(kRunning, "num_requests_running");
    Add(kKvUse, "kv_cache_usage_perc");
    Add(kKvUse, "gpu_cache_usage_perc");
    AddTokens();
  }

  void AddSglang(const char* prefix) {
    Begin(Engine::kSglang, prefix);
    Add(kRequests, "num_requests_total");
    Add(kWaiting, "num_queue_reqs");
    Add(kRunning, "num_running_reqs");
    Add(kKvUse, "token_usage");
    AddTokens();
  }

  void AddTriton() {
    Begin(Engine::kTriton, "nv_");
    Add(kRequests, "inference_request_success");
    Add(kFailures, "inference_request_failure");
    Add(kLatencySum, "inference_request_duration_us").scale = kMicrosecond;
    Add(kLatencyCount, "inference_request_success");
    AddHistogram(kFirstTokenSum, "inference_first_response_histogram_ms", kMillisecond);
    Add(kWaiting, "inference_pending_request_count");
    AddWhere(kWaiting, "trt_llm_request_metrics", "request_type", "waiting");
    AddWhere(kRunning, "trt_llm_request_metrics", "request_type", "scheduled");
    AddWhere(kMostRunning, "trt_llm_request_metrics", "request_type", "max");
    AddWhere(kKvUse, "trt_llm_kv_cache_block_metrics", "kv_cache_block_type", "fraction");
    Begin(Engine::kTrtllm, "trtllm_");
    Add(kWaiting, "num_requests_waiting");
    Add(kRunning, "num_requests_running");
    Add(kKvUse, "kv_cache_utilization");
  }

  void AddTgi() {
    Begin(Engine::kTgi, "tgi_");
    Add(kRequests, "request_success");
    Add(kFailures, "request_failure");
    Add(kWaiting, "queue_size");
    Add(kRunning, "batch_current_size");
    AddHistogram(kLatencySum, "request_duration");
  }

  void AddRay() {
    Begin(Engine::kRay, "ray_serve_");
    Add(kRequests, "deployment_request_counter");
    Add(kRequests, "deployment_request_counter_total");
    Add(kWaiting, "deployment_queued_queries");
    Add(kRunning, "replica_processing_queries");
    AddHistogram(kLatencySum, "deployment_processing_latency_ms", kMillisecond);
  }

  void AddProxies() {
    Begin(Engine::kKnative, "");
    Add(kRequests, "revision_request_count");
    Add(kRequests, "revision_app_request_count");
    AddHistogram(kLatencySum, "revision_request_latencies", kMillisecond);
    AddTimedRequests("kn_serving_invocation_duration_seconds");
    AddTimedRequests("kn_queueproxy_app_duration_seconds");
    Begin(Engine::kIstio, "istio_");
    const size_t first = metrics_.size();
    Add(kRequests, "requests_total");
    AddHistogram(kLatencySum, "request_duration_milliseconds", kMillisecond);
    // The caller's proxy reports each request too.
    for (EngineMetric& metric : std::span(metrics_).subspan(first)) {
      metric.label = "reporter";
      metric.value = "destination";
    }
  }

  Engine engine_ = Engine::kVllm;
  std::string prefix_;
  std::vector<EngineMetric> metrics_;
};

constexpr auto kServerLabels = std::to_array<std::string_view>(
    {"namespace", "pod", "kubernetes_namespace", "kubernetes_pod_name", "namespace_name", "pod_name",
     "k8s_namespace_name", "k8s_pod_name", "exported_namespace", "exported_pod", "instance", "model_name",
     "model", "application", "deployment", "engine_type", "destination_workload",
     "destination_workload_namespace"});

void NameStage(const Labels& labels, LoadSubject& subject) {
  if (subject.engine == Engine::kRay) subject.stage = labels["deployment"];
  if (subject.engine == Engine::kSglang) subject.stage = labels["engine_type"];
  if (subject.engine == Engine::kTriton) subject.stage = subject.model;
  const std::string& stage = subject.stage;
  subject.is_relay = stage == "prefill" || Contains(stage, "ensemble") || stage.ends_with("_bls") ||
                     stage.starts_with("preprocess") || stage.starts_with("postprocess");
  // The name of a backend or of a relay says nothing about which model it runs.
  if (subject.engine == Engine::kTriton &&
      (subject.is_relay || stage == "tensorrt_llm" || stage == "vllm_model")) {
    subject.model.clear();
  }
}

LoadSubject DecodeServer(Engine engine, const Labels& labels) {
  const std::string_view instance = labels["instance"];
  LoadSubject subject{
      .engine = engine,
      .ns = std::string(
          labels.FirstOf({"destination_workload_namespace", "exported_namespace", "namespace_name",
                          "k8s_namespace_name", "namespace", "kubernetes_namespace"})),
      .pod = std::string(
          labels.FirstOf({"exported_pod", "pod_name", "k8s_pod_name", "pod", "kubernetes_pod_name"})),
      .workload = std::string(labels["destination_workload"]),
      .address = ReplaceAll(ReplaceAll(instance.substr(0, instance.rfind(':')), "[", ""), "]", ""),
      .model = std::string(labels.FirstOf({"model_name", "model"}))};
  if (subject.workload.empty()) subject.workload = WorkloadOfPodName(subject.pod);
  NameStage(labels, subject);
  return subject;
}

}  // namespace

std::vector<std::string_view> EngineMetric::CopyLabels() const {
  std::vector<std::string_view> labels = {"job", "service", "endpoint", "tp_rank", "pp_rank"};
  for (const std::string_view copy : ReplicaLabels()) {
    // Ray's replicas are actors, with requests of their own.
    if (engine != Engine::kRay || copy != "replica") labels.push_back(copy);
  }
  return labels;
}

const std::vector<EngineMetric>& EngineMetrics() {
  static const std::vector<EngineMetric> kMetrics = EngineTable().List();
  return kMetrics;
}

bool IsEngineMetric(std::string_view name) {
  static const auto kNames = [] {
    std::set<std::string_view> names;
    for (const EngineMetric& metric : EngineMetrics()) names.insert(metric.name);
    return names;
  }();
  return kNames.contains(name);
}

std::span<const std::string_view> ServerLabels() { return kServerLabels; }

void LoadCollector::Add(const EngineMetric& metric, const Labels& labels, std::vector<Step> steps) {
  const double most = metric.measure == Measure::kKvUse ? 1 + 1e-6 : 1e12;
  std::erase_if(steps,
                [&](const Step& step) { return std::isnan(step.mean) || step.mean < 0 || step.mean > most; });
  for (Step& step : steps) step = {step.end, step.mean * metric.scale, step.mean * metric.scale};
  if (steps.empty()) return;
  LoadSubject subject = DecodeServer(metric.engine, labels);
  // Two scrapers may reach one pod on different ports.
  const std::string server(subject.pod.empty() ? labels["instance"] : subject.pod);
  LoadSeries& kept = series_[{subject.engine,
                              {subject.ns, subject.workload, server, subject.model, subject.stage,
                               std::string(labels["application"])}}];
  kept = {std::move(subject), kept.steps.empty() ? std::move(steps) : HighestOf(kept.steps, steps)};
}

std::vector<LoadSeries> LoadCollector::Take() && {
  std::vector<LoadSeries> all;
  all.reserve(series_.size());
  for (auto& [key, series] : series_) all.push_back(std::move(series));
  return all;
}

}  // namespace gpuplan
