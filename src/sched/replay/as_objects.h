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

std::vector<Node> NodeObjectsOf(const Trace& trace, std::span<const TraceNode> nodes);

// For each ask. The pod tolerates every taint, and asks for a whole GPU in place of a share.
std::vector<SharedSpec> PodSpecsOf(const Trace& trace, std::span<const TraceNode> nodes);

std::vector<PodSet> PodSetsOf(const TraceJob& job, const std::vector<SharedSpec>& specs);

}  // namespace gpuplan::replay
