#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "model/enum_names.h"
#include "model/steps.h"

// What model servers, and the proxies in front of them, say about their load.
namespace gpuplan {

// Several may see one request. It is counted by the first of these that does.
enum class Engine { kVllm, kSglang, kTriton, kTrtllm, kTgi, kNim, kKserve, kRay, kKnative, kIstio };
constexpr auto NamesOf(Engine) {
  return std::array{"vllm", "sglang", "triton", "trtllm", "tgi", "nim", "kserve", "ray", "knative", "istio"};
}

constexpr bool IsProxy(Engine engine) { return engine >= Engine::kKnative; }

enum class Measure {
  // Counters, given per second. Sums of latencies are in seconds.
  kRequests,
  kFailures,  // Those that kRequests leaves out.
  kLatencySum,
  kLatencyCount,
  kFirstTokenSum,
  kFirstTokenCount,
  kInterTokenSum,
  kInterTokenCount,
  kInputTokens,
  kOutputTokens,
  // Gauges.
  kWaiting,
  kRunning,
  kMostRunning,
  kKvUse,
};
constexpr auto NamesOf(Measure) {
  return std::array{"requests",        "failures",      "latencySum",      "latencyCount", "firstTokenSum",
                    "firstTokenCount", "interTokenSum", "interTokenCount", "inputTokens",  "outputTokens",
                    "waiting",         "running",       "mostRunning",     "kvUse"};
}
constexpr bool IsCounter(Measure measure) { return measure < Measure::kWaiting; }

// One server and one of its models. A bare scrape has only the engine and the model.
struct LoadSubject {
  Engine engine = Engine::kVllm;
  std::string ns;
  std::string pod;
  std::string workload;  // As a proxy names it, or as the pod's name implies.
  std::string address;   // The IP that was scraped.
  std::string model;
  std::string stage;      // Of what may be a pipeline: a Triton model, a Ray deployment, prefill or decode.
  bool is_relay = false;  // Its name says that it hands requests on.
};

// These stages say what a server does, and nothing about its owner.
inline bool IsWellKnownStage(std::string_view stage) { return stage == "prefill" || stage == "decode"; }

struct LoadSeries {
  LoadSubject subject;
  std::vector<Step> steps;
};

struct LoadStretch {
  Measure measure = Measure::kRequests;
  Range range;
  std::vector<LoadSeries> series;
};

// About so many steps that end at `clock`, each long enough to hold a few scrapes.
Range LoadRange(Duration window, Time clock, int steps);

// The Deployment or StatefulSet that would give a pod this name. Empty if none would.
std::string_view WorkloadOfPodName(std::string_view pod);

}  // namespace gpuplan
