#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "model/finding.h"
#include "model/snapshot.h"

namespace gpuplan::aicr {

enum class Area {
  kSummary,
  kGpu,
  kNodes,
  kKubernetes,
  kQuotas,
  kSoftware,
  kNetwork,
  kSystem,
  kServices,
  kOther
};
constexpr auto NamesOf(Area) {
  return std::array{"summary",  "gpu",     "nodes",  "kubernetes", "quotas",
                    "software", "network", "system", "services",   "other"};
}

// From the first snapshot to the later ones.
enum class Shift { kAdded, kRemoved, kChanged };
constexpr auto NamesOf(Shift) { return std::array{"added", "removed", "changed"}; }

// Why a difference is no drift.
enum class Excuse { kNone, kCounter, kUnrecorded, kIncidental };
constexpr auto NamesOf(Excuse) { return std::array{"none", "counter", "unrecorded", "incidental"}; }

struct Difference {
  std::string cluster;                             // Set where captures of several are compared.
  std::string path;                                // In the summary, the id of an observation.
  std::vector<std::optional<std::string>> values;  // One for each snapshot.
  std::vector<std::string> nodes;                  // Those in every snapshot on which it differs.
  Area area = Area::kOther;
  Severity severity = Severity::kNormal;
  Excuse excuse = Excuse::kNone;
  bool is_repeat = false;  // Of the summary: the reading that it came from is a difference too.

  [[nodiscard]] bool IsDrift() const { return severity > Severity::kNormal && !is_repeat; }

  [[nodiscard]] Shift How() const;
  // Of three or more, the only one that differs from all the rest.
  [[nodiscard]] std::optional<size_t> OddOneOut() const;
};

// The gravest first.
std::vector<Difference> Compare(const std::vector<const Snapshot*>& snapshots);
void SortBySignificance(std::vector<Difference>& differences);

// Sets the area, the severity and the excuse of a difference in a reading, a label or a taint.
void Weigh(Difference& difference, std::string_view section, const std::vector<const Snapshot*>& snapshots);

}  // namespace gpuplan::aicr
