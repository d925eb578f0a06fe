#pragma once

#include <string>
#include <vector>

#include "model/message.h"
#include "model/objects.h"
#include "model/snapshot.h"

// Between a snapshot and the objects that it describes.
namespace gpuplan::aicr {

// One for each named node, with its labels and taints. They have no status.
std::vector<Node> NamedNodesOf(const Snapshot& snapshot);

// Those, and a stand-in for each GPU node whose name was cut. With no labels, the node it was taken on.
std::vector<Node> NodesToCount(const Snapshot& snapshot, Notes& notes);

// The cluster-wide sections, as far as the objects tell them.
Snapshot SnapshotOfObjects(const std::string& name, const Objects& objects);

// Gathers nodes by the values that they have.
class MarkMaker {
 public:
  void Add(std::string_view key, std::string_view value, const std::string& node,
           std::string_view effect = "");
  // Also writes them to the section, in the collector's encoding.
  Marks Finish(std::string_view section, Snapshot& snapshot) &&;

 private:
  NameMap<std::map<std::pair<std::string, std::string>, std::vector<std::string>>> nodes_;
};

}  // namespace gpuplan::aicr
