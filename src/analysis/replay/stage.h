#pragma once

#include <vector>

#include "model/message.h"
#include "model/trace.h"

// Getting a trace and its nodes ready to be played.
namespace gpuplan::replay {

struct Stage {
  Trace trace;
  std::vector<TraceNode> nodes;  // With none, only quotas hold jobs back.
};

int64_t GpusIn(const std::vector<TraceNode>& nodes);

// Sorts the jobs, cuts them into pods that fit a node, and drops CPU and memory if a node does not state
// them.
Stage Staged(Trace trace, std::vector<TraceNode> nodes, Notes& notes);

// What is left of the jobs from this time on: one that ran or waited then arrives at it, with the rest of its
// work.
void KeepWithin(const Interval& window, Trace& trace);

// Sets so many GPUs aside, from the last node back.
std::vector<TraceNode> LessReserve(std::vector<TraceNode> nodes, int64_t gpus);

struct TenantGrowth {
  double overall = 0;
  NameMap<double> by_tenant;
};

// Adds copies of each tenant's own jobs, moved by whole days within the trace, until its work has grown by
// its figure.
Status Grow(const TenantGrowth& growth, Trace& trace);

}  // namespace gpuplan::replay
