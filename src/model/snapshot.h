#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/collections.h"
#include "base/time.h"

// What NVIDIA's `aicr snapshot` records: some sections about one node, and some about the whole cluster.
namespace gpuplan::aicr {

constexpr std::string_view kLabelSection = "NodeTopology.label";
constexpr std::string_view kTaintSection = "NodeTopology.taint";
constexpr std::string_view kNodeFactSection = "Node.status";  // Of a cluster's own objects, not of a file.

constexpr std::string_view kProductLabel = "nvidia.com/gpu.product";
constexpr std::string_view kCountLabel = "nvidia.com/gpu.count";
constexpr std::string_view kCordonTaint = "node.kubernetes.io/unschedulable";

// The nodes on which a label or a taint has one value.
struct Mark {
  std::string value;
  std::string effect;  // Of a taint.
  std::vector<std::string> nodes;
  int64_t unnamed = 0;  // Beyond those: the collector cut the list short.

  [[nodiscard]] int64_t Count() const { return std::ssize(nodes) + unnamed; }
};

using Marks = NameMap<std::vector<Mark>>;  // By key.
using Entries = NameMap<std::string>;      // Scalars keep their text.

enum class Scope { kNode, kCluster };
constexpr auto NamesOf(Scope) { return std::array{"node", "cluster"}; }
Scope ScopeOf(std::string_view path);

struct Snapshot {
  std::string name;      // Its file, or its cluster.
  std::string location;  // What `aicr recipe --snapshot` would take. Empty if it is nowhere that aicr reads.
  std::string api_version;
  std::string tool_version;
  std::string source_node;
  std::optional<Time> taken;
  bool is_from_objects = false;  // Made from a cluster's own objects, so it tells of no node's insides.

  NameMap<Entries> sections;  // By "Type.subtype". None is empty.
  Marks labels;
  Marks taints;
  Marks node_facts;
  std::vector<std::string> nodes;  // Every one that is named, in byte order.

  // Null if it was not recorded.
  [[nodiscard]] const Entries* Section(std::string_view section) const {
    return FindOrNull(sections, section);
  }
  // By "Type.subtype.key". Empty if it was not recorded.
  [[nodiscard]] std::string_view Text(std::string_view path) const;
  [[nodiscard]] std::optional<int64_t> NodeCount() const;
  // Whether each node is known by name, and so is each that has this label.
  [[nodiscard]] bool NamesAll(std::string_view label) const;
  // Empty if the node is not known to have it.
  [[nodiscard]] std::string_view LabelOf(std::string_view node, std::string_view label) const;
};

// None if no node has the key.
const std::vector<Mark>& MarksOf(const Marks& marks, std::string_view key);
int64_t CountOf(const std::vector<Mark>& marks);
// It points into `marks`.
std::unordered_map<std::string_view, std::string_view> ValuesByNode(const std::vector<Mark>& marks);

// Fills `nodes`, and completes each list that was cut short if only one set of nodes can be its rest.
void NameNodes(Snapshot& snapshot);

}  // namespace gpuplan::aicr
