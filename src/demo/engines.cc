#include "demo/engines.h"

#include <algorithm>

#include "base/collections.h"
#include "demo/telemetry.h"

namespace gpuplan::demo {
namespace {

constexpr double kPromptTokens = 900;
constexpr double kAnswerTokens = 240;
constexpr double kRequestsInFullCache = 420;

// One pod at one moment.
struct PodLoad {
  double rate = 0;
  double latency = 0;
};

// Latency rises without bound as the rate nears a ceiling.
PodLoad ServingAt(const Service& service, uint64_t seed, Time time) {
  const double rate = RateNow(service) * Traffic(time) * (0.97 + 0.06 * Noise(seed, Tick(time)));
  const double lightest = service.server.is_vllm ? 2.4 : 0.7 / service.server.ceiling;
  return {rate, lightest / std::max(0.05, 1 - rate / service.server.ceiling)};
}

struct EngineReading {
  std::string_view name;
  bool is_counter;
  double (*of)(PodLoad);
};

constexpr auto kEngineReadings = std::to_array<EngineReading>({
    {"vllm:request_success_total", true, [](PodLoad at) { return at.rate; }},
    {"vllm:e2e_request_latency_seconds_count", true, [](PodLoad at) { return at.rate; }},
    {"vllm:e2e_request_latency_seconds_sum", true, [](PodLoad at) { return at.rate * at.latency; }},
    {"vllm:prompt_tokens_total", true, [](PodLoad at) { return at.rate * kPromptTokens; }},
    {"vllm:generation_tokens_total", true, [](PodLoad at) { return at.rate * kAnswerTokens; }},
    {"vllm:num_requests_running", false, [](PodLoad at) { return at.rate * at.latency; }},
    {"vllm:num_requests_waiting", false, [](PodLoad) { return 0.0; }},
    {"vllm:kv_cache_usage_perc", false,
     [](PodLoad at) { return at.rate * at.latency / kRequestsInFullCache; }},
    {"nv_inference_request_success", true, [](PodLoad at) { return at.rate; }},
    {"nv_inference_request_duration_us", true, [](PodLoad at) { return at.rate * at.latency * 1e6; }},
});

}  // namespace

double RateNow(const Service& service) { return service.server.ceiling * service.server.used; }

std::vector<RawSeries> ScrapeEngines(const SampleCluster& cluster, std::string_view metric, Time from,
                                     Time to) {
  const auto* reading = std::ranges::find(kEngineReadings, metric, &EngineReading::name);
  if (reading == kEngineReadings.end()) return {};
  const std::vector<Time> times = ScrapeTimes(from, to);
  std::vector<RawSeries> all;
  for (const SamplePod& pod : cluster.pods) {
    const Service& service = *pod.service;
    if (service.server.model.empty() || service.server.is_vllm != metric.starts_with("vllm") ||
        pod.node == nullptr) {
      continue;
    }
    RawSeries& series = all.emplace_back(
        RawSeries{std::string(metric),
                  {{"namespace", service.ns},
                   {"pod", pod.name},
                   {service.server.is_vllm ? "model_name" : "model", service.server.model}}});
    const uint64_t seed = SeedFor(cluster.plan.seed, pod.name);
    // Only differences of a counter matter, so it starts from 0 wherever it is asked for.
    double count = 0;
    for (const Time time : times) {
      const double value = reading->of(ServingAt(service, seed, time));
      series.points.push_back(
          {time, reading->is_counter ? count += value * ToSeconds(kScrapeInterval) : value});
    }
  }
  return all;
}

}  // namespace gpuplan::demo
