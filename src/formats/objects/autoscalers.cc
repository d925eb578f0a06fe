#include "formats/objects/autoscalers.h"

#include <algorithm>
#include <array>

#include "base/quantity.h"
#include "base/text.h"
#include "formats/objects/fields.h"

namespace gpuplan {
namespace {

using MetricKind = ScalingMetric::Kind;

std::optional<int64_t> ReplicaCount(JsonView field) {
  const std::optional<int64_t> count = Int32In(field);
  return count ? std::optional(std::max<int64_t>(*count, 0)) : count;
}

std::optional<double> QuantityIn(JsonView field) {
  const std::optional<int64_t> millionths = ParseQuantity(Trim(field.Text()), 6);
  return millionths && *millionths >= 0 ? std::optional(static_cast<double>(*millionths) / 1e6)
                                        : std::nullopt;
}

// `text` is a metric's name or a query.
MetricKind KindOfMetric(std::string_view text) {
  const std::string name = Lower(ReplaceAll(text, "-", "_"));
  const auto mentions = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(words, [&](std::string_view word) { return Contains(name, word); });
  };
  if (name == "cpu") return MetricKind::kCpu;
  if (name == "memory" || mentions({"fb_used", "memory_used"})) return MetricKind::kMemory;
  if (mentions({"waiting", "queue", "pending", "backlog"})) return MetricKind::kQueue;
  if (mentions({"latency", "duration", "ttft", "time_to_first", "time_per_output"})) {
    return MetricKind::kLatency;
  }
  if (mentions({"gpu_util", "duty_cycle", "engine_active"})) return MetricKind::kGpuUtilization;
  const bool is_rate = mentions({"rate(", "per_second", "persecond", "request_rate", "rps", "qps"});
  const bool is_of_requests = mentions({"request", "rps", "qps", "invocation", "predict", "quer"}) &&
                              !mentions({"token", "*", "bytes", "code=", "status=", "fail", "error"});
  return is_rate && is_of_requests ? MetricKind::kRequestRate : MetricKind::kOther;
}

// Its figures are under its type's name: "Pods" has them in "pods".
JsonView SourceOfMetric(JsonView metric) {
  const std::string_view type = metric["type"].String();
  return metric[Lower(type.substr(0, 1)).append(type.substr(std::min<size_t>(1, type.size())))];
}

std::string NameOfMetric(JsonView source) {
  return source["name"] ? source["name"].Text() : source["metric"]["name"].Text();
}

ScalingMetric DecodeScalingMetric(JsonView metric, JsonView status) {
  const JsonView source = SourceOfMetric(metric);
  const JsonView target = source["target"];
  const char* key = "value";
  if (target["averageValue"]) key = "averageValue";
  if (target["averageUtilization"]) key = "averageUtilization";
  const std::string name = NameOfMetric(source);
  ScalingMetric decoded{KindOfMetric(name), name, QuantityIn(target[key]).value_or(0)};
  for (const JsonView each : status["currentMetrics"].Elements()) {
    if (each["type"].String() != metric["type"].String() || NameOfMetric(SourceOfMetric(each)) != name) {
      continue;
    }
    const JsonView current = SourceOfMetric(each)["current"];
    decoded.current = QuantityIn(current[key]);
    // An older controller gives only the total.
    const std::optional<double> total = QuantityIn(current["value"]);
    const int64_t replicas = ReplicaCount(status["currentReplicas"]).value_or(0);
    if (!decoded.current && total && replicas > 0) decoded.current = *total / static_cast<double>(replicas);
  }
  return decoded;
}

void ReadBehavior(JsonView behavior, Autoscaler& autoscaler) {
  autoscaler.tolerance = QuantityIn(behavior["scaleUp"]["tolerance"]).value_or(kUsualScalingTolerance);
  autoscaler.is_paused = behavior["scaleUp"]["selectPolicy"].String() == "Disabled";
}

ScalingMetric DecodeTrigger(JsonView trigger) {
  const JsonView metadata = trigger["metadata"];
  const std::string type = trigger["type"].Text();
  ScalingMetric metric{KindOfMetric(metadata["query"] ? metadata["query"].Text() : type), type};
  for (const char* key : {"threshold", "value", "targetValue"}) {
    if (metric.target == 0) metric.target = QuantityIn(metadata[key]).value_or(0);
  }
  return metric;
}

// A shell line holds several words in one argument.
std::vector<std::string> WordsOfCommand(JsonView container) {
  std::vector<std::string> words;
  for (const std::string& argument : container["args"].Texts()) {
    const std::string line = ReplaceAll(ReplaceAll(argument, "=", " "), "\n", " ");
    for (const std::string_view word : Split(line, ' ')) {
      if (!word.empty() && word != "\\") words.push_back(ReplaceAll(ReplaceAll(word, "\"", ""), "'", ""));
    }
  }
  return words;
}

}  // namespace

Status DecodeAutoscaler(JsonView json, Objects& objects) {
  const JsonView spec = json["spec"];
  const JsonView status = json["status"];
  const JsonView target = spec["scaleTargetRef"];
  const std::optional<int64_t> most = ReplicaCount(spec["maxReplicas"]);
  if (!most) return BadInput("it has no spec.maxReplicas");
  Autoscaler autoscaler{.target = {target["apiVersion"].Text(), target["kind"].Text(), target["name"].Text()},
                        .min_replicas = ReplicaCount(spec["minReplicas"]).value_or(1),
                        .max_replicas = *most,
                        .current_replicas = ReplicaCount(status["currentReplicas"])};
  ASSIGN_OR_RETURN(autoscaler.meta, DecodeMetadata(json["metadata"], true));
  for (const JsonView metric : spec["metrics"].Elements()) {
    autoscaler.metrics.push_back(DecodeScalingMetric(metric, status));
  }
  if (const std::optional<double> cpu = QuantityIn(spec["targetCPUUtilizationPercentage"])) {
    autoscaler.metrics.push_back(
        {MetricKind::kCpu, "cpu", *cpu, QuantityIn(status["currentCPUUtilizationPercentage"])});
  }
  ReadBehavior(spec["behavior"], autoscaler);
  objects.autoscalers.push_back(std::move(autoscaler));
  return Ok();
}

Status DecodeScaledObject(JsonView json, Objects& objects) {
  constexpr int64_t kUsualMost = 100;
  const JsonView spec = json["spec"];
  const JsonView target = spec["scaleTargetRef"];
  Autoscaler scaled{.target = {target["apiVersion"].Text(),
                               target["kind"] ? target["kind"].Text() : "Deployment", target["name"].Text()},
                    .min_replicas = ReplicaCount(spec["minReplicaCount"]).value_or(0),
                    .max_replicas = ReplicaCount(spec["maxReplicaCount"]).value_or(kUsualMost)};
  ASSIGN_OR_RETURN(scaled.meta, DecodeMetadata(json["metadata"], true));
  for (const JsonView trigger : spec["triggers"].Elements()) scaled.metrics.push_back(DecodeTrigger(trigger));
  ReadBehavior(spec["advanced"]["horizontalPodAutoscalerConfig"]["behavior"], scaled);
  const auto annotation = [&](const char* name) {
    return json["metadata"]["annotations"][fmt::format("autoscaling.keda.sh/{}", name)];
  };
  scaled.is_paused |= annotation("paused").Boolean() == true || annotation("paused-replicas") ||
                      annotation("paused-scale-out").Boolean() == true;
  objects.scaled_objects.push_back(std::move(scaled));
  return Ok();
}

std::optional<RolloutStrategy> DecodeRollout(std::string_view kind, JsonView spec) {
  const auto read = [](JsonView amounts, const char* surge, const char* unavailable) {
    return RolloutStrategy{amounts["maxSurge"] ? amounts["maxSurge"].Text() : surge,
                           amounts["maxUnavailable"] ? amounts["maxUnavailable"].Text() : unavailable};
  };
  if (!spec) return std::nullopt;
  if (kind == "LeaderWorkerSet") return read(spec["rolloutStrategy"]["rollingUpdateConfiguration"], "0", "1");
  if (kind != "Deployment") return std::nullopt;
  if (spec["strategy"]["type"].String() == "Recreate") return RolloutStrategy{"0", "100%"};
  return read(spec["strategy"]["rollingUpdate"], "25%", "25%");
}

std::string ServedModelOf(JsonView pod_spec) {
  // The name that it serves under comes before the place that it loads from.
  constexpr auto kFlags = std::to_array<std::string_view>(
      {"--served-model-name", "--model_name", "--model", "--model-id", "--model-path", "serve"});
  for (const JsonView container : pod_spec["containers"].Elements()) {
    const std::vector<std::string> words = WordsOfCommand(container);
    for (const std::string_view flag : kFlags) {
      const auto found = std::ranges::find(words, flag);
      if (found == words.end() || found + 1 == words.end()) continue;
      // A folder or a variable may hold any model.
      if (!found[1].empty() && IsLetter(found[1].front())) return found[1];
    }
  }
  return "";
}

}  // namespace gpuplan
