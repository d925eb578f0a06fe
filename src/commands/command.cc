#include "commands/command.h"

#include "fleet/join.h"
#include "fleet/node_health.h"
#include "sources/load.h"

namespace gpuplan {

const std::vector<Command>& Commands() {
  static const std::vector<Command> kCommands = {InventoryCommand(), WasteCommand(), ForecastCommand(),
                                                 PlanAlertsCommand(), DoctorCommand()};
  return kCommands;
}

Result<std::shared_ptr<const Fleet>> LoadFleet(const SourceOptions& options, const Settings& settings,
                                               Needs needs) {
  needs.past.push_back({Signal::kEnergyJoules, kStaleWindow, kStaleSteps});
  auto fleet = std::make_shared<Fleet>();
  ASSIGN_OR_RETURN(fleet->inputs, LoadInputs(options, settings, needs));
  for (const ClusterInputs& cluster : fleet->inputs.clusters) {
    Notes notes(cluster.name);
    fleet->clusters.push_back(JoinCluster(cluster, settings, fleet->inputs.clock, notes));
    Append(fleet->inputs.notes, notes.Take());
  }
  return fleet;
}

}  // namespace gpuplan
