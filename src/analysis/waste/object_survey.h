#pragma once

#include <string>
#include <vector>

#include "model/history.h"
#include "model/settings.h"

namespace gpuplan {

// What kube-state-metrics has recorded lately.
struct ObjectSurvey {
  bool nodes = false;  // With GPUs.
  bool pods = false;
  bool pod_teams = false;
  bool namespace_teams = false;
  std::vector<std::string> price_labels_missing;
  bool renamed_nodes = false;
  bool renamed_pods = false;
};

Result<ObjectSurvey> SurveyObjects(History& history, Time clock, const Settings& settings);

}  // namespace gpuplan
