#include "commands/inventory/views.h"
#include "commands/outcome.h"
#include "report/words.h"

namespace gpuplan {
namespace {

constexpr int64_t kMostGpusInBrief = 64;
constexpr size_t kMostFindingsInBrief = 5;

Span StateCell(State state) {
  constexpr std::array kTones = {Tone::kGood, Tone::kWatch, Tone::kPlain,
                                 Tone::kBad,  Tone::kMuted, Tone::kMuted};
  return {Say(TermOf("state", state)), kTones.at(static_cast<size_t>(state))};
}

Paragraph Headline(const InventorySummary& summary) {
  std::vector<std::string> states;
  for (const State state : AllOf<State>()) {
    const int64_t count = summary.states[state];
    if (count > 0) {
      states.push_back(Say("inventory.state-count", {{"count", count}, {"state", TermOf("state", state)}}));
    }
  }
  const std::optional<double> ratio = summary.AllocatedRatio();
  const char* if_unsure = summary.held > 0 ? "inventory.held-at-least" : "inventory.held-unknown";
  std::string text =
      Say(ratio ? "inventory.held" : if_unsure,
          {{"states", Join(states, ", ")}, {"held", summary.held}, {"ratio", Ratio{ratio.value_or(0)}}});
  if (summary.slices > 0) text += " " + Say("inventory.slices", {{"count", summary.slices}});
  return {Say("inventory.count", {{"gpus", summary.gpus}, {"nodes", summary.nodes}}), text};
}

Table PoolCensusTable(const std::vector<PoolCensus>& pools) {
  Table table{.columns = {{Say("column.cluster")},
                          {Say("column.pool")},
                          {Say("column.unit"), false, 1},
                          {Say("column.total"), true},
                          {Say("column.held"), true},
                          {Say("column.utilization"), true}}};
  for (const PoolCensus& census : pools) {
    table.rows.push_back(
        {{census.cluster, census.pool.name, Say(TermOf("unit", UnitOf(census.pool.mode))),
          CountCell(census.units), NumberCell(census.held_units), PercentCell(census.utilization)}});
  }
  return table;
}

Span MemoryUseCell(const Device& device) {
  if (!device.memory_used_mib) return UnknownCell();
  if (!device.memory_total_mib) return MemoryCell(device.memory_used_mib);
  return fmt::format("{:.0f}/{:.0f} GiB", *device.memory_used_mib / 1024, *device.memory_total_mib / 1024);
}

Span WithUnit(std::optional<double> value, std::string_view unit) {
  return value ? fmt::format("{:.0f} {}", *value, unit) : UnknownCell();
}

std::string KindOfGpu(const Gpu& gpu) {
  std::string model = gpu.model.empty() ? UnknownCell().text : gpu.model;
  if (gpu.Type() == GpuType::kFull) return model;
  return Say(gpu.replicas > 1 ? "inventory.shared" : "inventory.shared-somehow",
             {{"model", model}, {"type", NameOf(gpu.Type())}, {"replicas", gpu.replicas.value_or(0)}});
}

void AddHolderRows(const Device& device, int depth, Table& tree) {
  for (const Holder& holder : device.holders) {
    const std::string workload = holder.owners.empty() ? UnknownCell().text : holder.Workload();
    const std::string detail =
        holder.inferred ? Say("inventory.inferred", {{"workload", workload}}) : workload;
    tree.rows.push_back(
        {{holder.pod.ns + "/" + holder.pod.name, "",
          holder.utilization ? PercentCell(holder.utilization) : "", "", "", "", detail, holder.team},
         depth});
  }
}

void AddGpuRows(const Gpu& gpu, Table& tree) {
  const std::string name =
      gpu.index ? Say("inventory.gpu", {{"index", *gpu.index}}) : Say("inventory.gpu", {{"index", gpu.uuid}});
  tree.rows.push_back({{name, StateCell(gpu.state), PercentCell(gpu.utilization), MemoryUseCell(gpu),
                        WithUnit(gpu.power_watts, "W"), WithUnit(gpu.temperature_c, "°C"), KindOfGpu(gpu)},
                       2});
  AddHolderRows(gpu, 3, tree);
  for (const Slice& slice : gpu.slices) {
    tree.rows.push_back(
        {{slice.profile, StateCell(slice.state), PercentCell(slice.utilization), MemoryUseCell(slice)}, 3});
    AddHolderRows(slice, 4, tree);
  }
}

Table GpuTree(const Inventory& inventory) {
  Table tree{.columns = {{Say("column.name")},
                         {Say("column.state")},
                         {Say("column.utilization"), true},
                         {Say("column.memory"), true, 1},
                         {Say("column.power"), true, 3},
                         {Say("column.temperature"), true, 3},
                         {Say("column.detail")},
                         {Say("column.team"), false, 2}}};
  for (const Inventory::Part& part : inventory.clusters) {
    const std::string* node = nullptr;
    for (const Gpu* gpu : part.gpus) {
      if (node == nullptr) tree.rows.push_back({{part.cluster->name}, 0});
      if (node == nullptr || *node != gpu->node) {
        tree.rows.push_back({{gpu->node.empty() ? UnknownCell() : gpu->node}, 1});
      }
      node = &gpu->node;
      AddGpuRows(*gpu, tree);
    }
  }
  return tree;
}

Paragraph Hint(std::string_view id, size_t count = 0) {
  return {.body = {Say(id, {{"count", count}}), Tone::kMuted}};
}

Item IncidentItem(const Incident& incident) {
  std::vector<std::string> troubles;
  if (incident.faulty_gpus > 0) troubles.push_back(Say("incident.faulty", {{"count", incident.faulty_gpus}}));
  if (incident.hung_gpus > 0) troubles.push_back(Say("incident.hung", {{"count", incident.hung_gpus}}));
  std::vector<std::string> sentences = {
      Say("incident.where",
          {{"troubles", Join(troubles, ", ")},
           {"nodes", incident.nodes.front().empty() ? UnknownCell().text : JoinSome(incident.nodes)}})};
  if (const std::optional<Onset>& onset = incident.first_seen) {
    sentences.push_back(
        Say(onset->or_earlier ? "incident.since-or-earlier" : "incident.since", {{"time", onset->time}}));
  }
  if (incident.gpu_hours_lost) {
    sentences.push_back(Say("incident.lost", {{"hours", *incident.gpu_hours_lost}}));
  }
  if (!incident.odd_node.empty()) sentences.push_back(Say("incident.odd", {{"node", incident.odd_node}}));
  const std::string whose =
      incident.workload.empty() ? Say("incident.unheld") : incident.ns + "/" + incident.workload;
  return {{fmt::format("{}, {}:", incident.cluster, whose), Join(sentences, " ")}};
}

ItemList IncidentList(const std::vector<Incident>& incidents, const View& view) {
  ItemList list;
  for (const Incident& incident : incidents) {
    if (view.brief && list.items.size() == kMostFindingsInBrief) {
      list.items.push_back({Hint("incident.more", incidents.size() - kMostFindingsInBrief)});
      break;
    }
    list.items.push_back(IncidentItem(incident));
  }
  return list;
}

Section FindingsSection(const View& view) {
  const size_t shown =
      view.brief ? std::min(view.findings.size(), kMostFindingsInBrief) : view.findings.size();
  ItemList list;
  for (size_t i = 0; i < shown; ++i) list.items.push_back(FindingItem(view.findings[i]));
  Section section{Say("report.findings"), {std::move(list)}};
  if (shown < view.findings.size()) {
    section.blocks.emplace_back(Hint("report.more-findings", view.findings.size() - shown));
  }
  return section;
}

}  // namespace

Document InventoryDocument(const Inventory& inventory, bool filtered, const View& view) {
  Document document{.title = Say("inventory.title")};
  std::vector<Section>& sections = document.sections;
  if (inventory.summary.gpus == 0) {
    sections.push_back(
        {.blocks = {Paragraph{.body = Say(filtered ? "inventory.none-match" : "inventory.none")}}});
    return document;
  }
  sections.push_back({.blocks = {Headline(inventory.summary)}});
  if (!inventory.pools.empty()) {
    sections.push_back({Say("inventory.pools"), {PoolCensusTable(inventory.pools)}});
  }
  if (!inventory.incidents.empty()) {
    sections.push_back({Say("inventory.incidents"), {IncidentList(inventory.incidents, view)}});
  }
  if (!view.findings.empty()) sections.push_back(FindingsSection(view));
  if (view.brief && !filtered && inventory.summary.gpus > kMostGpusInBrief) {
    sections.push_back({.blocks = {Hint("inventory.tree-hidden")}});
  } else {
    sections.push_back({Say("inventory.gpus")});
    sections.back().blocks.emplace_back(GpuTree(inventory));
    if (view.brief && view.assumptions > 0) {
      sections.back().blocks.emplace_back(Hint("report.more-assumptions", view.assumptions));
    }
  }
  return document;
}

}  // namespace gpuplan
