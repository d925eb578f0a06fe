#include "formats/metrics/promql.h"

#include <fmt/core.h>

#include "base/text.h"
#include "formats/json/json.h"

namespace gpuplan::promql {

// PromQL reads Go's string syntax, which JSON's escapes are part of.
std::string Quote(std::string_view text) { return ToJsonText(text); }

std::string Literal(std::string_view text) {
  std::string pattern;
  for (const char c : text) pattern.append(Contains("\\.+*?()|[]{}^$", {&c, 1}) ? "\\" : "").push_back(c);
  return pattern;
}

std::string AnyOf(std::string_view label, const std::vector<std::string>& patterns) {
  return fmt::format("{}=~{}", label, Quote(Join(patterns, "|")));
}

std::string Select(std::string_view metric, const std::optional<Selector>& cluster,
                   std::vector<std::string> matchers) {
  std::erase(matchers, "");
  if (cluster) {
    matchers.push_back(cluster->sole ? AnyOf(cluster->label, {Literal(cluster->value), ""})
                                     : fmt::format("{}={}", cluster->label, Quote(cluster->value)));
  }
  return matchers.empty() ? std::string(metric) : fmt::format("{}{{{}}}", metric, Join(matchers, ","));
}

std::string LabelList(std::span<const std::string_view> labels) {
  return Join({labels.begin(), labels.end()}, ",");
}

}  // namespace gpuplan::promql
