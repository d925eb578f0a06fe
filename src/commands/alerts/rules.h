#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/waste/holdings.h"
#include "analysis/waste/object_survey.h"
#include "model/labels.h"

namespace gpuplan {

struct AlertRule {
  std::string name;
  std::string expression;
  std::optional<Duration> pending;  // For how long it must hold.
  Labels labels;
  Labels annotations;
};

// What one cluster's rules are written from.
struct AlertBrief {
  ClusterView view;
  const Settings& settings;
  Time clock;
  std::vector<Holding> holdings;
  ObjectSurvey objects;
};

std::vector<AlertRule> WriteAlertRules(const AlertBrief& brief, Notes& notes);

}  // namespace gpuplan
