#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/objects.h"
#include "model/trace.h"

// A trace as the Kubernetes objects that the twin takes.
namespace gpuplan::replay {

// A name that any object or namespace may have. Where more than its case has to change, it gains a hash.
std::string ObjectNameFor(std::string_view name);

// The cluster whose rules say where the trace's pods may go. Null unless both the pods and the nodes are
// known as Kubernetes objects.
const Objects* RulingCluster(const Trace& trace, std::span<const TraceNode> nodes);

// In order. Under a ruling cluster they have their taints and all their resources.
std::vector<Node> NodeObjectsOf(const Trace& trace, std::span<const TraceNode> nodes);

// Those nodes, and what else the filters look at: NUMA zones, namespaces, volumes, and the pods that stay
// throughout. Nodes that only bear on affinity and spread come last, and have no room.
Objects SurroundingsOf(const Trace& trace, std::span<const TraceNode> nodes);

// For each ask. Without a ruling cluster the pod tolerates every taint, and asks for a whole GPU in place of
// a share.
std::vector<SharedSpec> PodSpecsOf(const Trace& trace, std::span<const TraceNode> nodes,
                                   SharedSpec PodTemplate::* which);

std::vector<PodSet> PodSetsOf(const TraceJob& job, const std::vector<SharedSpec>& specs);

}  // namespace gpuplan::replay
