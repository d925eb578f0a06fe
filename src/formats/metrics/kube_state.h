#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/facts.h"

// What kube-state-metrics calls each fact, and what its labels mean.
namespace gpuplan {

// Keeps the series whose `label` starts with one of `prefixes`.
struct LabelFilter {
  std::string_view label;
  std::vector<std::string_view> prefixes;

  [[nodiscard]] bool Passes(const Labels& labels) const;
  [[nodiscard]] std::string Matcher() const;
};

struct FactMetric {
  Fact fact;
  std::string_view name;
  std::string_view object;  // The label that holds the object's name.
  std::vector<LabelFilter> filters;
  std::vector<std::string_view> details;  // The other labels that are read.
  std::optional<double> usual;            // For a state: the mean at which a step is left out.
  bool has_labels = false;                // Its labels that start with label_ are the object's.

  [[nodiscard]] bool Passes(const Labels& labels) const;
  // Series that agree on these are copies. Any of them may have been renamed to exported_NAME.
  [[nodiscard]] std::vector<std::string> Identity() const;
  // Empty for a series that names no object.
  [[nodiscard]] std::optional<FactSubject> Decode(const Labels& labels) const;
};

const FactMetric& MetricOf(Fact fact);
bool IsFactMetric(std::string_view name);

}  // namespace gpuplan
