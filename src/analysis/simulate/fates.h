#pragma once

#include <vector>

#include "analysis/simulate/simulation.h"
#include "sched/twin.h"

// Reads out of a twin what became of its jobs and pools.
namespace gpuplan {

JobName NameOfJob(const TwinJob& job);
// Without its reasons, which take longer to find.
JobFate SizeOf(const TwinJob& job, const Twin& twin);
JobFate FateOf(const TwinJob& job, Twin& twin);
// Empty unless it is admitted, with that resource.
std::string FlavorGiven(const TwinJob& job, const std::string& resource, const Twin& twin);
Evicted DescribeEviction(const Eviction& eviction, const Twin& twin);

// Before the pools have grown.
std::vector<PoolRoom> PoolRoomsOf(const Twin& twin);
// After it.
void AddFateAtLimit(const TwinJob& job, const Twin& twin, JobFate& fate);

}  // namespace gpuplan
