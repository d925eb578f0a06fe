#include "commands/command.h"

namespace gpuplan {

const std::vector<Command>& Commands() {
  static const std::vector<Command> kCommands = {
      StatusCommand(), InventoryCommand(),  WasteCommand(),   ForecastCommand(),
      TrendCommand(),  QuotaCommand(),      ExplainCommand(), SimulateCommand(),
      ReplayCommand(), PlanQuotasCommand(), PlanMigCommand(), PlanAlertsCommand(),
      AssessCommand(), DiffCommand(),       CpuCommand(),     DoctorCommand()};
  return kCommands;
}

}  // namespace gpuplan
