#include "analysis/assess/assessment.h"
#include "analysis/assess/difference.h"
#include "formats/snapshot/reader.h"
#include "fuzz/support.h"
#include "fuzz/targets.h"
#include "model/snapshot_objects.h"

namespace gpuplan::fuzz {

// Versions, kernel arguments and sizes are parsed in the assessment.
void FuzzSnapshots(std::string_view input) {
  Notes notes;
  const auto snapshots = aicr::ReadSnapshots(std::string(input), "input", notes);
  if (!Succeeded(snapshots) || snapshots->empty()) return;
  const aicr::Snapshot& first = snapshots->front();
  aicr::NodesToCount(first, notes);
  aicr::Assess(first, notes);
  for (const aicr::Difference& difference : aicr::Compare({&first, &snapshots->back()})) {
    Require(snapshots->size() > 1 || !difference.IsDrift(), "a snapshot does not drift from itself");
  }
}

}  // namespace gpuplan::fuzz
