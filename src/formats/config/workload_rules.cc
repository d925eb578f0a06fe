#include "formats/config/workload_rules.h"

#include "base/quantity.h"
#include "base/text.h"
#include "formats/objects/fields.h"

namespace gpuplan {
namespace {

Result<double> Bounded(Result<double> value, double least, double most, const char* remedy) {
  if (value && (*value < least || *value > most)) return BadInput("it is out of range", remedy);
  return value;
}

template <typename T>
Status ReadIfGiven(JsonView map, std::string_view key, Result<T> (*parse)(std::string_view),
                   std::optional<T>& value) {
  if (!map[key]) return Ok();
  ASSIGN_OR_RETURN(value, InContext(key, parse(map[key].Text())));
  return Ok();
}

Result<int64_t> ParseReplicas(std::string_view text) {
  const std::optional<int> count = ParseIndex(text);
  if (!count || *count == 0) return BadInput("it is not a count", "Give a whole number from 1 up.");
  return *count;
}

Result<WorkloadRule> ReadWorkloadRule(JsonView map, const std::string& folder) {
  RETURN_IF_ERROR(CheckKeys(map, {"cluster", "namespace", "name", "model", "role", "servedModel", "growth",
                                  "capacity", "loadTest", "maxReplicas", "latencyTarget"}));
  WorkloadRule rule{
      .scope = {map["cluster"].Text(), map["namespace"].Text(), map["name"].Text(), map["model"].Text()},
      .served_model = map["servedModel"].Text(),
      .load_test_file = map["loadTest"].Text()};
  if (!rule.load_test_file.empty() && !rule.load_test_file.starts_with('/')) {
    rule.load_test_file = fmt::format("{}/{}", folder, rule.load_test_file);
  }
  RETURN_IF_ERROR(ReadIfGiven(map, "role", ParseName<Role>, rule.role));
  RETURN_IF_ERROR(ReadIfGiven(map, "growth", ParseGrowth, rule.growth));
  RETURN_IF_ERROR(ReadIfGiven(map, "capacity", ParsePositiveRate, rule.capacity));
  RETURN_IF_ERROR(ReadIfGiven(map, "maxReplicas", ParseReplicas, rule.max_replicas));
  RETURN_IF_ERROR(
      InContext("latencyTarget", CheckKeys(map["latencyTarget"], {"request", "firstToken", "interToken"})));
  for (const auto& [which, value] : map["latencyTarget"].Members()) {
    RETURN_IF_ERROR(InContext("latencyTarget", SetLatencyTarget(which, value.Text(), rule.latency)));
  }
  return rule;
}

}  // namespace

Result<std::vector<WorkloadRule>> ReadWorkloadRules(JsonView list, const std::string& folder) {
  if (list && !list.IsArray()) {
    return BadInput("workloads: it is not a list", "Write `- {name: NAME, role: batch}` under it.");
  }
  std::vector<WorkloadRule> rules;
  for (const JsonView entry : list.Elements()) {
    const std::string path = fmt::format("workloads[{}]", rules.size());
    ASSIGN_OR_RETURN(rules.emplace_back(), InContext(path, ReadWorkloadRule(entry, folder)));
  }
  return rules;
}

Result<double> ParseGrowth(std::string_view text) {
  return Bounded(ParsePercent(text), 0, 1000, "Give from 0% to 100000%.");
}

Result<double> ParseRequestRate(std::string_view text) {
  const std::optional<double> rate = ParseNumber(text);
  if (!rate) {
    return BadInput(fmt::format("\"{}\" is not a number", Excerpt(text)), "Write it as 1200 or 0.5.");
  }
  return Bounded(*rate, 0, 1e9, "Give from 0 to 1000000000.");
}

Result<double> ParsePositiveRate(std::string_view text) {
  return Bounded(ParseRequestRate(text), 1e-6, 1e9, "Give more than 0.");
}

Status SetLatencyTarget(std::string_view which, std::string_view text, LatencyTarget& target) {
  const std::string name = Lower(ReplaceAll(which, "-", ""));
  std::optional<double>* bound = nullptr;
  if (name == "request") bound = &target.latency_seconds;
  if (name == "firsttoken") bound = &target.first_token_seconds;
  if (name == "intertoken") bound = &target.inter_token_seconds;
  if (bound == nullptr) {
    return BadInput(fmt::format("\"{}\" is not a latency", Excerpt(which)),
                    "Write request=5s, first-token=500ms or inter-token=30ms.");
  }
  const Duration most = ParseDuration(text).value_or(Duration::zero());
  if (most <= Duration::zero()) {
    return BadInput(fmt::format("{}: \"{}\" is not a duration", which, Excerpt(text)),
                    "Write it as 500ms or 2s.");
  }
  *bound = ToSeconds(most);
  return Ok();
}

}  // namespace gpuplan
