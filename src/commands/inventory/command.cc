#include "commands/command.h"

#include "commands/common_parameters.h"
#include "commands/inventory/views.h"

namespace gpuplan {
namespace {

Result<Answer> RunInventory(const Request& request) {
  ASSIGN_OR_RETURN(const GpuFilter filter, FilterFrom(request.values));
  ASSIGN_OR_RETURN(const Duration window, WindowFrom(request.values));
  Needs needs;
  for (const Signal signal : kDatedSignals) needs.past.push_back({signal, window, kFineSteps, NeedsDating});
  ASSIGN_OR_RETURN(const auto fleet, request.load(needs));
  const auto inventory =
      std::make_shared<const Inventory>(TakeInventory(fleet->inputs, fleet->clusters, filter));
  return Answer{
      .fleet = fleet,
      .notes = inventory->notes,
      .findings = inventory->findings,
      .json = [=] { return InventoryJson(*inventory); },
      .document = [=](const View& view) { return InventoryDocument(*inventory, !filter.IsEmpty(), view); },
      .table = [=] { return InventoryTable(*inventory); }};
}

}  // namespace

Command InventoryCommand() {
  std::vector<Parameter> parameters =
      FilterParameters({"cluster", "node", "namespace", "team", "gpu-model", "state", "type"});
  Append(
      parameters,
      InGroup("Health", {WindowParameter("How far back to look for the start of a fault or hang", "24h")}));
  return {.name = "inventory",
          .kind = "Inventory",
          .summary = "Which GPUs exist, who holds them, and which are sick",
          .examples = {"gpuplan inventory --demo --state idle",
                       "gpuplan inventory -f cluster.json -f dcgm.prom -o csv"},
          .parameters = std::move(parameters),
          .run = RunInventory};
}

}  // namespace gpuplan
