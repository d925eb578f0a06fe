#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "analysis/forecast/forecast.h"
#include "model/change.h"
#include "model/workload_rule.h"

namespace gpuplan::serving {

struct Loss {
  enum class Kind { kCluster, kZone, kNode };

  Kind kind = Kind::kCluster;
  std::string name;
};
constexpr auto NamesOf(Loss::Kind) { return std::array{"cluster", "zone", "node"}; }

struct Launch {
  NewService service;
  double rate = 0;
  std::string cluster;  // May be empty.
};

// GPUs that could be had back: some pods end, or a node returns to service.
struct Release {
  std::string cluster;
  std::vector<PodName> pods;
  std::string node;
};

struct Request {
  ForecastRequest linear;
  bool is_required = false;  // Otherwise the linear method stands in where no workload is known.
  Duration window{};         // In which the peak is looked for.
  std::optional<Duration> horizon;
  Duration trend_window{};
  std::vector<WorkloadRule> rules;  // The least precise first.
  std::optional<Launch> launch;
  std::vector<Loss> losses;
  std::vector<std::string> taken;  // The ids of actions. Empty means those that are recommended.
  std::vector<Release> releases;   // Each is tried on its own.
};

}  // namespace gpuplan::serving
