#pragma once

#include <array>
#include <string>
#include <vector>

#include "model/finding.h"
#include "model/fleet.h"
#include "model/inputs.h"
#include "model/settings.h"

namespace gpuplan {

// One thing that gpuplan can or cannot see. What is missing comes with a finding, which has the fix.
struct Check {
  enum class Status { kOk, kPartial, kMissing };

  std::string cluster;
  std::string_view name;
  Status status = Status::kOk;
  Message detail;
};
constexpr auto NamesOf(Check::Status) { return std::array{"ok", "partial", "missing"}; }

struct Diagnosis {
  std::vector<Check> checks;
  std::vector<Finding> findings;
  NameMap<std::vector<Right>> missing_rights;  // By cluster.
};

// `clusters` are joined from `inputs.clusters`, in the same order.
Diagnosis Diagnose(const Inputs& inputs, const std::vector<Cluster>& clusters, const Settings& settings);

}  // namespace gpuplan
