#pragma once

#include <memory>
#include <string>
#include <vector>

#include "commands/command.h"
#include "model/snapshot.h"

// What `assess` and `diff` are asked about.
namespace gpuplan {

using SharedSnapshot = std::shared_ptr<const aicr::Snapshot>;

// One state: a snapshot, or the clusters of a capture.
struct AssessedState {
  std::string name;
  std::vector<SharedSnapshot> clusters;
};

struct AssessedStates {
  std::shared_ptr<const Fleet> fleet;  // Of files that were given directly, it is empty.
  std::vector<AssessedState> states;
};

// `several` is whether it takes more than one.
Parameter SnapshotParameter(bool several);
Parameter TitleParameter(bool several);

// Those of --snapshot, else one for each cluster of the sources.
Result<AssessedStates> LoadAssessedStates(const Request& request, bool with_quotas, Notes& notes);

}  // namespace gpuplan
