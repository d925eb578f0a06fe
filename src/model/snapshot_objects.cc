#include "model/snapshot_objects.h"

#include "base/limits.h"
#include "base/text.h"

namespace gpuplan::aicr {
namespace {

Node BareNode(std::string name) {
  return {.meta = {.name = std::move(name), .resource_version = -1}};  // A real Node of that name says more.
}

Node SourceNodeOf(const Snapshot& snapshot) {
  Node node = BareNode(snapshot.source_node.empty() ? "source-node" : snapshot.source_node);
  std::string model = ReplaceAll(snapshot.Text("GPU.smi.gpu.model"), " ", "-");
  if (model.empty()) model = Upper(snapshot.Text("GPU.hardware.model"));
  std::string_view count = snapshot.Text("GPU.smi.gpu-count");
  if (ParseInteger(count).value_or(0) <= 0) count = snapshot.Text("GPU.hardware.gpu-count");
  if (!model.empty()) node.meta.labels.Add(kProductLabel, model);
  if (ParseInteger(count) > 0) node.meta.labels.Add(kCountLabel, count);
  return node;
}

// Of the product and the count, one must be alike on every GPU node. The other's lists then say what each of
// them is, named or not. Returns how many have no name.
std::optional<int64_t> FillInGpuNodes(const Snapshot& snapshot, std::vector<Node>& nodes) {
  const bool by_product = MarksOf(snapshot.labels, kProductLabel).size() > 1;
  const std::string_view varied_key = by_product ? kProductLabel : kCountLabel;
  const std::string_view alike_key = by_product ? kCountLabel : kProductLabel;
  const std::vector<Mark>& varied = MarksOf(snapshot.labels, varied_key);
  const std::vector<Mark>& alike = MarksOf(snapshot.labels, alike_key);
  if (alike.size() != 1 || CountOf(alike) != CountOf(varied) ||
      CountOf(varied) > static_cast<int64_t>(limits::kTwinNodes)) {
    return std::nullopt;
  }
  for (Node& node : nodes) {
    Labels& labels = node.meta.labels;
    if (labels.Find(varied_key)) {
      labels = WithLabel(labels, alike_key, alike.front().value);
    } else if (labels.Find(alike_key)) {
      labels.Clear();  // It is one of the stand-ins.
    }
  }
  int64_t unnamed = 0;
  for (const Mark& mark : varied) {
    for (int64_t i = 0; i < mark.unnamed; ++i) {
      nodes.push_back(BareNode(fmt::format("(unnamed-{})", ++unnamed)));
      nodes.back().meta.labels = {{varied_key, mark.value}, {alike_key, alike.front().value}};
    }
  }
  return unnamed;
}

void AddSetup(const Objects& objects, Snapshot& snapshot) {
  MarkMaker facts;
  for (const SetupReading& reading : objects.setup) {
    if (!reading.node.empty()) {
      facts.Add(reading.key, reading.value, reading.node);
      continue;
    }
    std::string& value = snapshot.sections[reading.section][reading.key];
    value += (value.empty() ? "" : ", ") + reading.value;  // An image may run in several versions.
  }
  snapshot.node_facts = std::move(facts).Finish(kNodeFactSection, snapshot);
}

}  // namespace

std::vector<Node> NamedNodesOf(const Snapshot& snapshot) {
  std::vector<Node> nodes;
  std::unordered_map<std::string_view, Node*> by_name;
  nodes.reserve(snapshot.nodes.size());
  for (const std::string& name : snapshot.nodes) by_name[name] = &nodes.emplace_back(BareNode(name));
  for (const auto& [key, marks] : snapshot.labels) {
    for (const auto& [name, value] : ValuesByNode(marks)) by_name.at(name)->meta.labels.Add(key, value);
  }
  for (const auto& [key, marks] : snapshot.taints) {
    for (const Mark& mark : marks) {
      for (const std::string& name : mark.nodes) {
        Node& node = *by_name.at(name);
        node.taints.push_back({key, mark.value, mark.effect});
        node.cordoned |= key == kCordonTaint;
        if (key == "node.kubernetes.io/not-ready" || key == "node.kubernetes.io/unreachable")
          node.ready = false;
      }
    }
  }
  return nodes;
}

std::vector<Node> NodesToCount(const Snapshot& snapshot, Notes& notes) {
  if (snapshot.labels.empty()) {
    notes.Gap("snapshot.only-source-node", {{"input", snapshot.name}});
    return {SourceNodeOf(snapshot)};
  }
  std::vector<Node> nodes = NamedNodesOf(snapshot);
  const auto is_cut = [&](std::string_view key) {
    return std::ranges::any_of(MarksOf(snapshot.labels, key), &Mark::unnamed);
  };
  if (!is_cut(kProductLabel) && !is_cut(kCountLabel)) return nodes;
  const std::optional<int64_t> unnamed = FillInGpuNodes(snapshot, nodes);
  if (!unnamed) notes.Gap("snapshot.nodes-left-out", {{"input", snapshot.name}});
  if (unnamed > 0)
    notes.Gap("snapshot.nodes-unnamed", {{"input", snapshot.name}, {"count", unnamed.value_or(0)}});
  return nodes;
}

Snapshot SnapshotOfObjects(const std::string& name, const Objects& objects) {
  Snapshot snapshot{.name = name, .is_from_objects = true};
  MarkMaker labels;
  MarkMaker taints;
  for (const Node& node : objects.nodes) {
    const std::string& node_name = node.meta.name;
    for (const auto& [key, value] : node.meta.labels.Entries()) labels.Add(key, value, node_name);
    bool says_cordoned = false;
    for (const Taint& taint : node.taints) {
      taints.Add(taint.key, taint.value, node_name, taint.effect);
      says_cordoned |= taint.key == kCordonTaint;
    }
    if (node.cordoned && !says_cordoned) taints.Add(kCordonTaint, "", node_name, "NoSchedule");
  }
  snapshot.labels = std::move(labels).Finish(kLabelSection, snapshot);
  snapshot.taints = std::move(taints).Finish(kTaintSection, snapshot);
  if (objects.Listed("Node")) {
    snapshot.sections["NodeTopology.summary"] = {{"node-count", std::to_string(objects.nodes.size())},
                                                 {"taint-count", std::to_string(snapshot.taints.size())}};
  }
  AddSetup(objects, snapshot);
  NameNodes(snapshot);
  return snapshot;
}

void MarkMaker::Add(std::string_view key, std::string_view value, const std::string& node,
                    std::string_view effect) {
  nodes_[std::string(key)][{std::string(value), std::string(effect)}].push_back(node);
}

Marks MarkMaker::Finish(std::string_view section, Snapshot& snapshot) && {
  Marks marks;
  for (auto& [key, values] : nodes_) {
    for (auto& [setting, nodes] : values) {
      const auto& [value, effect] = setting;
      const std::string folded =
          values.size() == 1 ? key : fmt::format("{}.{}", key, effect.empty() ? value : effect);
      snapshot.sections[std::string(section)][folded] = fmt::format(
          "{}{}|{}", effect.empty() || values.size() > 1 ? "" : effect + "|", value, Join(nodes, ","));
      marks[key].push_back({value, effect, std::move(nodes)});
    }
  }
  return marks;
}

}  // namespace gpuplan::aicr
