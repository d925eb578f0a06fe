#include "commands/command.h"

#include "commands/common_parameters.h"
#include "commands/inventory/views.h"

namespace gpuplan {
namespace {

Result<Answer> RunInventory(const Request& request) {
  ASSIGN_OR_RETURN(const GpuFilter filter, FilterFrom(request.values));
  ASSIGN_OR_RETURN(const auto fleet, request.load({}));
  const auto inventory = std::make_shared<const Inventory>(TakeInventory(fleet->clusters, filter));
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
  return {
      .name = "inventory",
      .kind = "Inventory",
      .summary = "Which GPUs exist, their state, and who holds them",
      .examples = {"gpuplan inventory --demo --state idle",
                   "gpuplan inventory -f cluster.json -f dcgm.prom -o csv"},
      .parameters = FilterParameters({"cluster", "node", "namespace", "team", "gpu-model", "state", "type"}),
      .run = RunInventory};
}

}  // namespace gpuplan
