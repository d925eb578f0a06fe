#include "formats/objects/alert_rules.h"

#include "base/text.h"

namespace gpuplan {
namespace {

// Whether the first comparison after the metric is with an upper bound. Those in label matchers use no such
// sign.
bool IsBoundedAbove(std::string_view query, std::string_view metric) {
  if (!Contains(query, metric)) return false;
  query.remove_prefix(query.find(metric));
  const size_t sign = std::min(query.find_first_of("<>"), query.find("=="));
  return sign != std::string_view::npos && (query[sign] == '<' || query.substr(sign).starts_with("== 0"));
}

bool IsAboutIdleGpus(const std::string& name, const std::string& query) {
  constexpr std::array kActivity = {"gpu_util", "gr_engine_active", "sm_active", "utilization_gpu",
                                    "gfx_activity"};
  constexpr std::array kWords = {"idle", "underutil", "unused"};
  return std::ranges::any_of(kActivity, [&](const char* metric) { return IsBoundedAbove(query, metric); }) ||
         (Contains(name + query, "gpu") &&
          std::ranges::any_of(kWords, [&](const char* word) { return Contains(name, word); }));
}

}  // namespace

std::vector<KnownAlert> DecodeAlertRules(JsonView groups) {
  std::vector<KnownAlert> alerts;
  for (const JsonView group : groups.Elements()) {
    for (const JsonView rule : group["rules"].Elements()) {
      const bool is_loaded = rule["type"].String() == "alerting";
      const std::string name = rule[is_loaded ? "name" : "alert"].Text();
      if (name.empty()) continue;
      const bool finds_idle_gpus =
          IsAboutIdleGpus(Lower(name), Lower(rule[is_loaded ? "query" : "expr"].Text()));
      // Only these are named. One entry stands for all the others.
      alerts.push_back({{.name = finds_idle_gpus ? name : ""}, finds_idle_gpus});
    }
  }
  return alerts;
}

}  // namespace gpuplan
