#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/serving/request.h"
#include "analysis/serving/trials.h"
#include "analysis/serving/verdict.h"

namespace gpuplan::serving {

struct TriedAction {
  std::string id;
  std::string cluster;
  Move move;

  ActionType type = ActionType::kScale;
  bool is_recommended = false;  // Otherwise it is another way.
  bool is_taken = false;
  std::vector<std::string> tried_with;  // The actions that were in place when its effect was measured.
  double absorbs_growth = 0;
  std::optional<double> cost_per_month = 0;
  std::optional<double> added_units;
  std::optional<double> shed;  // By a throttle, of its services' traffic.
  Confidence confidence = Confidence::kHigh;
  Message description;
};

struct Advice {
  std::vector<TriedAction> actions;  // The recommended ones first.
  bool absorbs = true;               // They serve all the growth, and shed none.
  bool is_trimmed = true;            // Otherwise the fleet is too large to try smaller sizes.
  std::optional<double> cost_per_month = 0;
  Moves taken;
};

Result<Advice> Advise(const World& world, const Request& request, Trials& trials, std::vector<Note>& notes);

}  // namespace gpuplan::serving
