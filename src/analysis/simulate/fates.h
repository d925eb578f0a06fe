#pragma once

#include <vector>

#include "analysis/simulate/simulation.h"
#include "sched/twin.h"

// Reads out of a twin what became of its jobs and pools.
namespace gpuplan {

JobName NameOfJob(const TwinJob& job);
JobFate FateOf(const TwinJob& job, Twin& twin);
Evicted DescribeEviction(const Eviction& eviction, const Twin& twin);

// Before the pools have grown.
std::vector<PoolRoom> PoolRoomsOf(const Twin& twin);
// After it.
void AddFateAtLimit(const TwinJob& job, const Twin& twin, JobFate& fate);

}  // namespace gpuplan
