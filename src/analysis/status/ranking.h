#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "analysis/status/concerns.h"
#include "analysis/status/relief.h"

namespace gpuplan::status {

// Why a finding stands under another.
enum class Tie {
  kSameSubject,  // One node or workload.
  kRelieved,     // Dealing with the other helps it.
  kAlike,        // The same rule, elsewhere in the cluster.
};
constexpr auto NamesOf(Tie) { return std::array{"same-subject", "relieved", "alike"}; }

// One thing that needs attention.
struct Matter {
  Concern lead;  // With the severity of the whole, and its effects as sequels.
  std::vector<std::pair<Tie, Concern>> related;
  std::vector<Relief> reliefs;
  std::optional<double> cost_per_month;  // Of the findings whose cost is known.
};

// The gravest first, and among those the dearest. Costs in another currency are left out.
std::vector<Matter> JoinAndRank(std::vector<Concern> concerns, const std::vector<Relief>& reliefs,
                                const std::string& currency);

}  // namespace gpuplan::status
