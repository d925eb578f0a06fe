#include "model/snapshot.h"

#include <algorithm>
#include <unordered_set>

#include "base/text.h"

namespace gpuplan::aicr {
namespace {

// A list is sorted before it is cut, and a node has one value of a key. So its rest is among the later nodes
// that have no other value, and is all of them if they are just as many.
void CompleteLists(const std::vector<std::string>& all, std::vector<Mark>& marks, bool is_taint) {
  if (std::ranges::none_of(marks, &Mark::unnamed)) return;
  std::unordered_set<std::string> taken;
  for (const Mark& mark : marks) {
    if (!is_taint) taken.insert(mark.nodes.begin(), mark.nodes.end());
  }
  std::vector<std::string> open;
  std::ranges::copy_if(all, std::back_inserter(open),
                       [&](const auto& node) { return !taken.contains(node); });
  for (Mark& mark : marks) {
    if (mark.unnamed == 0 || mark.nodes.empty() || !std::ranges::is_sorted(mark.nodes)) continue;
    const auto later = std::ranges::upper_bound(open, mark.nodes.back());
    if (open.end() - later != mark.unnamed) continue;
    mark.nodes.insert(mark.nodes.end(), later, open.end());
    mark.unnamed = 0;
    if (!is_taint) open.erase(later, open.end());
  }
}

}  // namespace

Scope ScopeOf(std::string_view path) {
  const bool is_of_node =
      std::ranges::any_of(std::array{"OS", "SystemD", "GPU", "K8s.node", "K8s.provider", "metadata.source"},
                          [&](std::string_view prefix) { return path.starts_with(prefix); });
  return is_of_node ? Scope::kNode : Scope::kCluster;
}

// A unit's name has a dot in it, so a section may end at the second dot or the third.
std::string_view Snapshot::Text(std::string_view path) const {
  for (size_t dot = path.find('.'); dot != std::string_view::npos; dot = path.find('.', dot + 1)) {
    const Entries* entries = Section(path.substr(0, dot));
    const std::string* value = entries != nullptr ? FindOrNull(*entries, path.substr(dot + 1)) : nullptr;
    if (value != nullptr) return *value;
  }
  return "";
}

std::optional<int64_t> Snapshot::NodeCount() const {
  // A collector that failed writes zeros.
  if (const auto count = ParseInteger(Text("NodeTopology.summary.node-count")); count > 0) return count;
  const int64_t hosts = CountOf(MarksOf(labels, "kubernetes.io/hostname"));
  return hosts > 0 && hosts >= std::ssize(nodes) ? std::optional(hosts) : std::nullopt;
}

bool Snapshot::NamesAll(std::string_view label) const {
  return !labels.empty() && NodeCount().value_or(0) <= std::ssize(nodes) &&
         std::ranges::none_of(MarksOf(labels, label), &Mark::unnamed);
}

std::string_view Snapshot::LabelOf(std::string_view node, std::string_view label) const {
  for (const Mark& mark : MarksOf(labels, label)) {
    if (Has(mark.nodes, node)) return mark.value;
  }
  return "";
}

const std::vector<Mark>& MarksOf(const Marks& marks, std::string_view key) {
  static const std::vector<Mark> kNone;
  const std::vector<Mark>* found = FindOrNull(marks, key);
  return found != nullptr ? *found : kNone;
}

int64_t CountOf(const std::vector<Mark>& marks) {
  int64_t count = 0;
  for (const Mark& mark : marks) count += mark.Count();
  return count;
}

std::unordered_map<std::string_view, std::string_view> ValuesByNode(const std::vector<Mark>& marks) {
  std::unordered_map<std::string_view, std::string_view> values;
  for (const Mark& mark : marks) {
    for (const std::string& node : mark.nodes) values.emplace(node, mark.value);
  }
  return values;
}

void NameNodes(Snapshot& snapshot) {
  std::unordered_set<std::string_view> names;
  for (const Marks* marks : {&snapshot.labels, &snapshot.taints, &snapshot.node_facts}) {
    for (const auto& [key, values] : *marks) {
      for (const Mark& mark : values) names.insert(mark.nodes.begin(), mark.nodes.end());
    }
  }
  snapshot.nodes = std::vector<std::string>(names.begin(), names.end());
  std::ranges::sort(snapshot.nodes);
  if (snapshot.NodeCount() != std::ssize(snapshot.nodes)) return;
  for (auto& [key, marks] : snapshot.labels) CompleteLists(snapshot.nodes, marks, false);
  for (auto& [key, marks] : snapshot.taints) CompleteLists(snapshot.nodes, marks, true);
}

}  // namespace gpuplan::aicr
