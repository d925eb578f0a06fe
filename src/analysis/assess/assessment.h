#pragma once

#include <string>
#include <vector>

#include "analysis/assess/identity.h"
#include "model/finding.h"

namespace gpuplan::aicr {

// The catalogue names it under about.ID.
struct Observation {
  std::string_view id;
  Seen seen;

  [[nodiscard]] Scope AppliesTo() const { return id == "gpus-on-node" ? Scope::kNode : ScopeOf(seen.path); }
};

// The catalogue names it under insight.ID.
struct Insight {
  std::string_view id;
  std::vector<Observation> observations;
};

struct KeyImage {
  std::string_view component;
  std::string image;
  std::string tag;
};

struct Assessment {
  Identity identity;
  std::vector<Observation> summary;
  std::vector<Insight> insights;
  std::vector<KeyImage> images;
  std::vector<Observation> system;  // The OS and the kernel.
  NodeInventory inventory;
  std::vector<Finding> flags;             // The gravest first.
  std::vector<std::string_view> lacking;  // Sections that it would have read.
};

Assessment Assess(const Snapshot& snapshot, Notes& notes);

std::vector<Insight> InsightsOf(const Snapshot& snapshot, const Identity& identity,
                                const NodeInventory& inventory);
std::vector<Finding> ClusterFlags(const Snapshot& snapshot, const NodeInventory& inventory);
std::vector<Finding> SourceNodeFlags(const Snapshot& snapshot, const Identity& identity,
                                     const NodeInventory& inventory);

// systemd's value for no limit.
constexpr std::string_view kNoLimit = "18446744073709551615";

}  // namespace gpuplan::aicr
