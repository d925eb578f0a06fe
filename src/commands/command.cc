#include "commands/command.h"

#include "fleet/join.h"
#include "sources/load.h"

namespace gpuplan {

const std::vector<Command>& Commands() {
  static const std::vector<Command> kCommands = {InventoryCommand(), ForecastCommand()};
  return kCommands;
}

Result<std::shared_ptr<const Fleet>> LoadFleet(const SourceOptions& options, const Settings& settings,
                                               const Needs& needs) {
  auto fleet = std::make_shared<Fleet>();
  ASSIGN_OR_RETURN(fleet->inputs, LoadInputs(options, settings, needs));
  for (const ClusterInputs& cluster : fleet->inputs.clusters) {
    Notes notes(cluster.name);
    fleet->clusters.push_back(JoinCluster(cluster, settings, notes));
    Append(fleet->inputs.notes, notes.Take());
  }
  return fleet;
}

}  // namespace gpuplan
