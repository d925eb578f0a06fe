#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/fleet.h"
#include "model/inputs.h"

// Trouble that decides states, and so belongs to the join.
namespace gpuplan {

// Three steps of five minutes, for StaleGpus.
constexpr std::chrono::minutes kStaleWindow{15};
constexpr int kStaleSteps = 3;

// The keys of GPUs whose energy counter has stood still for the whole window. A GPU always draws some power,
// so their exporter is repeating old values.
std::set<std::string> StaleGpus(const ClusterInputs& inputs);

// Ready nodes that refused at least 3 GPU pods in the last day, and have started none since.
std::vector<RejectingNode> FindRejectingNodes(const Objects& objects, std::optional<Time> clock);

}  // namespace gpuplan
