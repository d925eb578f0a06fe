#pragma once

#include <string>
#include <vector>

#include "model/objects.h"

namespace gpuplan {

// One of Kueue's Workloads or Volcano's PodGroups with its pods, or else the pods of one top owner.
struct LiveJob {
  std::string ns;
  std::string kind;
  std::string name;
  const kueue::Workload* workload = nullptr;
  std::vector<const Pod*> pods;  // Finished ones too.
  const volcano::PodGroup* group = nullptr;
  const Job* maker = nullptr;  // What owns the PodGroup, if its pod templates were read.
};

// The Workloads first, from the oldest. It points into `objects`.
std::vector<LiveJob> LiveJobsOf(const Objects& objects);

// Whether it is of no use unless all its pods run. The pods of a plain Job or a Deployment start one by one.
bool IsGang(std::string_view kind, const PodSpec& spec);

// A pod that was read without its spec has only its requests.
SharedSpec SpecOf(const Pod& pod);

}  // namespace gpuplan
