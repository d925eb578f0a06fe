#pragma once

#include <array>
#include <string>
#include <vector>

#include "model/cluster_view.h"
#include "model/finding.h"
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

Diagnosis Diagnose(const std::vector<ClusterView>& clusters, const std::vector<UnreadCluster>& unread,
                   const Settings& settings, std::optional<Time> clock);

}  // namespace gpuplan
