#include "commands/command.h"

#include "commands/common_parameters.h"
#include "commands/inventory/views.h"

namespace gpuplan {
namespace {

constexpr size_t kMostHistories = 64;
constexpr int kChartSteps = 96;

Result<GpuOrder> ParseOrder(std::string_view text) {
  GpuOrder order{.descending = ConsumePrefix(text, "-")};
  ASSIGN_OR_RETURN(order.key, ParseName<SortKey>(text));
  return order;
}

Result<InventoryRequest> InventoryRequestFrom(const Values& values) {
  InventoryRequest asked{.ids = values.All("gpu"), .search = values.Text("search")};
  ASSIGN_OR_RETURN(asked.filter, FilterFrom(values));
  if (values.Given("sort")) {
    ASSIGN_OR_RETURN(asked.order, values.Parse("sort", ParseOrder));
  }
  return asked;
}

Status AddHistories(const Fleet& fleet, Duration window, Inventory& inventory) {
  if (inventory.gpus.size() > kMostHistories) {
    return BadInput(fmt::format("--history: {} GPUs are selected, and it is for at most {}",
                                inventory.gpus.size(), kMostHistories),
                    "Choose some with --gpu or --node first.");
  }
  const Range range = Range::Covering(window, fleet.clock.value_or(Time()), kChartSteps);
  for (size_t i = 0; i < fleet.clusters.size() && fleet.clock; ++i) {
    Notes notes(fleet.clusters[i].cluster.name);
    auto histories = ReadGpuHistories(fleet.clusters[i], inventory.clusters[i].gpus, range);
    if (histories) inventory.histories.merge(*histories);
    if (!histories) notes.Gap(histories.error().In("reading history"));
    Append(inventory.notes, notes.Take());
  }
  return Ok();
}

Result<Answer> RunInventory(const Request& request) {
  ASSIGN_OR_RETURN(const InventoryRequest asked, InventoryRequestFrom(request.values));
  ASSIGN_OR_RETURN(const Duration window, WindowFrom(request.values));
  Needs needs;
  for (const Signal signal : kDatedSignals) needs.past.push_back({signal, window, kFineSteps, NeedsDating});
  ASSIGN_OR_RETURN(const auto fleet, request.load(needs));
  const auto inventory = std::make_shared<Inventory>(
      TakeInventory(fleet->clusters, fleet->Derived<FleetHealth>(),
                    asked.search.empty() ? nullptr : &fleet->Derived<SearchIndex>(), asked));
  if (request.values.Given("history")) {
    RETURN_IF_ERROR(AddHistories(*fleet, window, *inventory));
  }
  const bool filtered = !asked.filter.IsEmpty() || !asked.ids.empty() || !asked.search.empty();
  return Answer{.fleet = fleet,
                .notes = inventory->notes,
                .findings = std::move(inventory->findings),
                .json = [=] { return InventoryJson(*inventory); },
                .document = [=](const View& view) { return InventoryDocument(*inventory, filtered, view); },
                .table = [=] { return InventoryTable(*inventory); },
                .result = std::shared_ptr<const Inventory>(inventory)};
}

}  // namespace

Command InventoryCommand() {
  std::vector<Parameter> parameters =
      FilterParameters({"cluster", "node", "namespace", "team", "gpu-model", "state", "type"});
  Append(parameters,
         InGroup("Filters", {{.name = "gpu",
                              .value_name = "UUID|[CLUSTER/]NODE/INDEX",
                              .help = "Only these GPUs",
                              .kind = Parameter::Kind::kList,
                              .remote = true},
                             {.name = "search",
                              .value_name = "TEXT",
                              .help = "Only GPUs with these words in their names or their holders'",
                              .remote = true}}));
  Append(parameters,
         InGroup("The list of GPUs, in JSON and CSV",
                 {{.name = "sort",
                   .value_name = "[-]KEY",
                   .help = "cluster, node, model, type, uuid, state, utilization, memory, power, "
                           "temperature, pool or workload",
                   .remote = true},
                  {.name = "history",
                   .help = "Add each GPU's history, for up to 64",
                   .kind = Parameter::Kind::kSwitch,
                   .remote = true},
                  WindowParameter("How far back to look, for that and for the start of a fault or hang",
                                  "24h")}));
  return {.name = "inventory",
          .kind = "Inventory",
          .summary = "Which GPUs exist, who holds them, and which are sick",
          .examples = {"gpuplan inventory --demo --state idle",
                       "gpuplan inventory -f cluster.json -f dcgm.prom -o csv"},
          .parameters = std::move(parameters),
          .long_lists = {"gpus", "findings", "incidents", "unmatched"},
          .outline = InventoryOutline(),
          .run = RunInventory,
          .is_about_gpus = true};
}

}  // namespace gpuplan
