#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "analysis/assess/seen.h"
#include "model/enum_names.h"

namespace gpuplan::aicr {

constexpr std::string_view kCliqueLabel = "nvidia.com/gpu.clique";
constexpr std::string_view kBlockLabel = "network.topology.nvidia.com/accelerator";
constexpr std::string_view kHealthLabel = "dgxc.nvidia.com/nvsentinel-state";
constexpr std::string_view kKernelLabel = "feature.node.kubernetes.io/kernel-version.full";

enum class Grouping { kRack, kBlock, kClique, kPool };
constexpr auto NamesOf(Grouping) { return std::array{"rack", "block", "clique", "pool"}; }

// Text is empty where it is unknown.
struct NodeRow {
  std::string name;
  bool has_gpus = false;
  std::optional<int64_t> gpus;  // Physical ones.
  std::string model;
  std::string driver;
  std::string kernel;
  std::string architecture;
  std::string instance_type;
  std::string health;  // NVSentinel's state, or "not-ready".
  std::optional<bool> cordoned;
  bool is_skewed = false;             // In its driver or its kernel.
  std::array<std::string, 4> places;  // By Grouping.

  [[nodiscard]] const std::string& Place(Grouping by) const { return places.at(static_cast<size_t>(by)); }
  [[nodiscard]] bool IsUnhealthy() const;
  [[nodiscard]] bool IsOut() const { return cordoned == true || IsUnhealthy(); }
};

struct NodeGroup {
  Grouping by = Grouping::kRack;
  std::string name;
  std::string path;
  std::vector<size_t> members;  // Positions among the rows.
  int64_t nodes = 0;            // With those whose names were cut.
  std::optional<int64_t> gpus;
  int64_t out = 0;
};

// Nodes of one GPU model are meant to be alike. The commonest value is taken as the intended one.
struct Skew {
  std::string model;
  std::string usual;
  int64_t usual_nodes = 0;
  std::vector<std::string> others;
  std::vector<std::string> odd_nodes;
};

struct NodeInventory {
  std::vector<NodeRow> rows;  // In natural order.
  std::vector<NodeGroup> groups;
  bool racks_from_names = false;
  std::optional<int64_t> gpu_nodes;
  std::optional<int64_t> gpus;
  std::string gpus_path;
  Seen drivers;
  Seen cuda;
  std::vector<Skew> driver_skews;
  std::vector<Skew> kernel_skews;

  [[nodiscard]] const NodeRow* Find(std::string_view name) const;
};

NodeInventory ListNodes(const Snapshot& snapshot);

}  // namespace gpuplan::aicr
