#pragma once

#include <string>
#include <vector>

#include "model/fleet.h"
#include "model/objects.h"

// Devices that objects name, for stacks that say which device a pod got.
namespace gpuplan {

struct Assignment {
  PodName pod;
  Grant grant;
  int64_t units = 1;
  std::string owner;  // Set if the holder is not a pod.
};

// Adds the GPUs that telemetry did not report, and fills in those that it did.
void AddDeclared(const std::vector<DeclaredGpu>& declared, std::vector<Gpu>& gpus);

// Only for slices without telemetry: nothing ties an instance's id to its start.
void MarkStarts(const std::vector<Grant>& placements, std::vector<Gpu>& gpus);

// With `may_add`, nothing else says what the node has, so a device that is named must exist.
void ApplyAssignments(const std::vector<Assignment>& assignments, bool may_add, std::vector<Gpu>& gpus);

// Likewise for the devices that pods request and no assignment names.
void AddRequested(const std::vector<const Pod*>& pods, std::vector<Gpu>& gpus);

}  // namespace gpuplan
