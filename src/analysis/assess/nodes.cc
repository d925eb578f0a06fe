#include "analysis/assess/nodes.h"

#include <algorithm>

#include "base/limits.h"
#include "base/text.h"
#include "fleet/layout.h"
#include "model/snapshot_objects.h"

namespace gpuplan::aicr {
namespace {

constexpr std::string_view kDriverLabels = "nvidia.com/cuda.driver";

std::optional<int64_t> GpuCountIn(std::string_view text) {
  const std::optional<int64_t> count = ParseInteger(text);
  return count >= 0 && count <= limits::kGpusPerNode ? count : std::nullopt;
}

// Older releases of GPU Feature Discovery write only the parts of a version.
std::string VersionUnder(const Labels& labels, std::string_view prefix) {
  std::string version(labels[fmt::format("{}-version.full", prefix)]);
  if (!version.empty()) return version;
  for (const char* part : {"major", "minor", "rev"}) {
    const std::string_view number = labels[fmt::format("{}.{}", prefix, part)];
    if (number.empty()) break;
    version += fmt::format("{}{}", version.empty() ? "" : ".", number);
  }
  return version;
}

Seen VersionsUnder(const Snapshot& snapshot, const std::vector<Node>& nodes, std::string_view prefix) {
  Seen full = Tally(snapshot, fmt::format("{}-version.full", prefix));
  const std::string major = fmt::format("{}.major", prefix);
  const std::vector<Mark>& in_parts = MarksOf(snapshot.labels, major);
  if (CountOf(in_parts) <= CountOf(MarksOf(snapshot.labels, fmt::format("{}-version.full", prefix))))
    return full;
  NameMap<int64_t> counts;
  for (const Node& node : nodes) ++counts[VersionUnder(node.meta.labels, prefix)];
  counts.erase("");
  Seen seen{.path = LabelPath(major)};
  seen.parts.reserve(counts.size());
  const bool is_whole = snapshot.NamesAll(major);
  for (const auto& [version, count] : counts) {
    seen.parts.push_back({version, is_whole ? std::optional(count) : std::nullopt});
  }
  std::ranges::stable_sort(seen.parts, std::greater(), &Seen::Part::nodes);
  return seen;
}

// Sites and clouds agree on the last part of such a key at most.
std::string LabelEndingIn(const Snapshot& snapshot, std::initializer_list<std::string_view> endings) {
  for (const std::string_view ending : endings) {
    for (const auto& [key, marks] : snapshot.labels) {
      if (Lower(key.substr(key.rfind('/') + 1)) == ending) return key;
    }
  }
  return "";
}

// "rack12-gpu03" stands in rack12.
std::string RackInName(std::string_view name) {
  for (size_t at = name.find("rack"); at != std::string_view::npos; at = name.find("rack", at + 1)) {
    const size_t digits = at + (name.substr(at).starts_with("rack-") ? 5 : 4);
    const size_t end = std::min(name.find_first_not_of("0123456789", digits), name.size());
    if (end > digits && (at == 0 || !IsLetter(name[at - 1]))) return std::string(name.substr(at, end - at));
  }
  return "";
}

// A node outside any NVLink fabric reports a clique whose id is all zeros.
bool IsPlace(Grouping by, std::string_view value) {
  const bool is_null = value.substr(0, value.find('.')).find_first_not_of("0-") == std::string_view::npos;
  return !value.empty() && (by != Grouping::kClique || !is_null || value.size() < 32);
}

NodeRow RowOf(const Snapshot& snapshot, const Node& node) {
  const Labels& labels = node.meta.labels;
  const std::optional<NodeLayout> layout = DescribeNode(node);
  NodeRow row{.name = node.meta.name,
              .gpus = layout ? layout->gpus : GpuCountIn(labels[kCountLabel]),
              .model = layout ? layout->model : "",
              .driver = VersionUnder(labels, kDriverLabels),
              .kernel = std::string(labels[kKernelLabel]),
              .architecture = std::string(labels.FirstOf({"kubernetes.io/arch", "beta.kubernetes.io/arch"})),
              .instance_type = std::string(labels["node.kubernetes.io/instance-type"]),
              .health = std::string(node.ready == false ? "not-ready" : labels[kHealthLabel])};
  row.has_gpus = layout || row.gpus > 0 || labels["nvidia.com/gpu.present"] == "true";
  const bool taints_known =
      (!snapshot.taints.empty() || snapshot.Text("NodeTopology.summary.taint-count") == "0") &&
      std::ranges::none_of(MarksOf(snapshot.taints, kCordonTaint), &Mark::unnamed);
  if (node.cordoned || taints_known) row.cordoned = node.cordoned;
  return row;
}

// A cluster's own objects say more than labels do.
void AddFacts(const Snapshot& snapshot, std::vector<NodeRow>& rows) {
  const auto kernels = ValuesByNode(MarksOf(snapshot.node_facts, "kernelVersion"));
  const auto counts = ValuesByNode(MarksOf(snapshot.node_facts, "gpus"));
  const auto models = ValuesByNode(MarksOf(snapshot.node_facts, "gpuModel"));
  for (NodeRow& row : rows) {
    if (const auto* kernel = FindOrNull(kernels, row.name)) row.kernel = *kernel;
    if (const auto* model = FindOrNull(models, row.name)) row.model = *model;
    if (const auto* count = FindOrNull(counts, row.name)) row.gpus = ParseInteger(*count);
    row.has_gpus |= row.gpus > 0;
  }
}

// Where names were cut, the counts still add up, unless the label counts MIG slices.
void CountFromLabels(const Snapshot& snapshot, NodeInventory& inventory) {
  const std::vector<Mark>& counts = MarksOf(snapshot.labels, kCountLabel);
  const std::vector<Mark>& products = MarksOf(snapshot.labels, kProductLabel);
  if (counts.empty() && products.empty()) return;
  inventory.gpu_nodes = std::max(CountOf(counts), CountOf(products));
  if (CountOf(counts) < CountOf(products) ||
      std::ranges::any_of(products, [](const Mark& mark) { return Contains(mark.value, "-MIG-"); })) {
    return;
  }
  int64_t sum = 0;
  for (const Mark& mark : counts) {
    const std::optional<int64_t> each = GpuCountIn(mark.value);
    if (!each) return;
    sum += *each * mark.Count();
  }
  inventory.gpus = sum;
}

void CountGpus(const Snapshot& snapshot, NodeInventory& inventory) {
  inventory.gpus_path = snapshot.node_facts.contains("gpus") ? fmt::format("{}.gpus", kNodeFactSection)
                                                             : LabelPath(kCountLabel);
  if (!snapshot.NamesAll(kCountLabel) || !snapshot.NamesAll(kProductLabel))
    return CountFromLabels(snapshot, inventory);
  // With no sign of discovery, a snapshot's labels are silent about GPUs.
  if (!snapshot.is_from_objects && std::ranges::none_of(inventory.rows, &NodeRow::has_gpus)) return;
  int64_t sum = 0;
  bool all_counted = true;
  for (NodeRow& row : inventory.rows) {
    if (!row.has_gpus) row.gpus = 0;
    sum += row.gpus.value_or(0);
    all_counted &= row.gpus.has_value();
  }
  inventory.gpu_nodes = std::ranges::count_if(inventory.rows, &NodeRow::has_gpus);
  if (all_counted) inventory.gpus = sum;
}

void AddGroups(const Snapshot& snapshot, Grouping by, const std::string& label, NodeInventory& inventory) {
  const std::vector<Mark>& marks = MarksOf(snapshot.labels, label);
  const auto values = ValuesByNode(marks);
  const bool from_names = by == Grouping::kRack && marks.empty();
  std::map<std::string, NodeGroup, bool (*)(std::string_view, std::string_view)> groups(NaturalLess);
  for (size_t i = 0; i < inventory.rows.size(); ++i) {
    NodeRow& row = inventory.rows[i];
    const std::string_view* value = FindOrNull(values, row.name);
    const std::string place = from_names ? RackInName(row.name) : std::string(value != nullptr ? *value : "");
    if (!IsPlace(by, place)) continue;
    row.places.at(static_cast<size_t>(by)) = place;
    NodeGroup& group = groups.try_emplace(place, NodeGroup{.gpus = 0}).first->second;
    group.members.push_back(i);
    group.gpus = group.gpus && row.gpus ? std::optional(*group.gpus + *row.gpus) : std::nullopt;
    group.out += row.IsOut() ? 1 : 0;
    ++group.nodes;
  }
  for (const Mark& mark : marks) {
    if (mark.unnamed == 0 || !IsPlace(by, mark.value)) continue;
    groups[mark.value].nodes += mark.unnamed;
    groups[mark.value].gpus.reset();
  }
  inventory.racks_from_names |= from_names && !groups.empty();
  for (auto& [name, group] : groups) {
    group.by = by;
    group.name = name;
    group.path = from_names ? std::string(kLabelSection) : LabelPath(label);
    inventory.groups.push_back(std::move(group));
  }
}

std::vector<Skew> FindSkews(std::vector<NodeRow>& rows, std::string NodeRow::* member) {
  NameMap<NameMap<std::vector<NodeRow*>>> by_model;
  for (NodeRow& row : rows) {
    if (!row.model.empty() && !(row.*member).empty()) by_model[row.model][row.*member].push_back(&row);
  }
  std::vector<Skew> skews;
  for (const auto& [model, by_value] : by_model) {
    if (by_value.size() < 2) continue;
    const auto usual = std::ranges::max_element(by_value, [](const auto& a, const auto& b) {
      return a.second.size() != b.second.size() ? a.second.size() < b.second.size()
                                                : NaturalLess(a.first, b.first);
    });
    Skew& skew = skews.emplace_back(Skew{model, usual->first, std::ssize(usual->second)});
    for (const auto& [value, nodes] : by_value) {
      if (value == skew.usual) continue;
      skew.others.push_back(value);
      for (NodeRow* node : nodes) {
        node->is_skewed = true;
        skew.odd_nodes.push_back(node->name);
      }
    }
  }
  return skews;
}

}  // namespace

bool NodeRow::IsUnhealthy() const {
  return !health.empty() && health != "healthy" && health != "remediation-succeeded";
}

const NodeRow* NodeInventory::Find(std::string_view name) const {
  const auto found = std::ranges::find(rows, name, &NodeRow::name);
  return found != rows.end() ? &*found : nullptr;
}

NodeInventory ListNodes(const Snapshot& snapshot) {
  const std::vector<Node> nodes = NamedNodesOf(snapshot);
  NodeInventory inventory{.drivers = VersionsUnder(snapshot, nodes, kDriverLabels),
                          .cuda = VersionsUnder(snapshot, nodes, "nvidia.com/cuda.runtime")};
  inventory.rows.reserve(nodes.size());
  for (const Node& node : nodes) inventory.rows.push_back(RowOf(snapshot, node));
  std::ranges::sort(inventory.rows, NaturalLess, &NodeRow::name);
  AddFacts(snapshot, inventory.rows);
  CountGpus(snapshot, inventory);
  inventory.driver_skews = FindSkews(inventory.rows, &NodeRow::driver);
  inventory.kernel_skews = FindSkews(inventory.rows, &NodeRow::kernel);
  AddGroups(snapshot, Grouping::kRack, LabelEndingIn(snapshot, {"rack", "rack-id", "rack-name"}), inventory);
  AddGroups(snapshot, Grouping::kBlock, std::string(kBlockLabel), inventory);
  AddGroups(snapshot, Grouping::kClique, std::string(kCliqueLabel), inventory);
  AddGroups(snapshot, Grouping::kPool,
            LabelEndingIn(snapshot,
                          {"node-pool", "nodegroup", "gke-nodepool", "agentpool", "nodepool", "node-group"}),
            inventory);
  return inventory;
}

}  // namespace gpuplan::aicr
