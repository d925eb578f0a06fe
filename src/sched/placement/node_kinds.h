#pragma once

#include <set>
#include <string>
#include <vector>

#include "model/objects.h"

// What a new node of a pool would be like.
namespace gpuplan {

struct NodeKind {
  Node node;  // Its allocatable leaves out what DaemonSets take.
  bool is_estimate = false;
};

struct NodeKinds {
  std::vector<NodeKind> known;  // The smallest first.
  bool has_others = false;      // It may launch kinds that are not known.
  bool others_have_gpus = false;
};

bool IsMember(const Metadata& node, const NodePool& pool);

// Its node has not joined, or does not yet offer all that it will.
bool IsArriving(const NodeClaim& claim, const Objects& objects);
std::set<std::string> NodesStarting(const Objects& objects);

// From the configuration, the pool's own nodes and claims, like nodes of other pools, and the table of
// instance types. `daemons` is what DaemonSets take of each node.
NodeKinds KindsOf(const NodePool& pool, const Objects& objects, const NameMap<Resources>& daemons);

// The ways in which the pool could label such a node so that it meets these constraints.
std::vector<Node> LabelledFor(const NodeConstraints& constraints, const Node& node, const NodePool& pool);

// Whether it could offer a node with the labels and taints that the pod needs, whatever its size.
bool MayServe(const NodePool& pool, const NodeConstraints& constraints);

}  // namespace gpuplan
