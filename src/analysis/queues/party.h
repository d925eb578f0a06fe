#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/simulate/simulation.h"

namespace gpuplan {

// A job with all that the cluster has of it.
struct Party {
  JobName name;
  std::vector<const Pod*> pods;  // Finished ones too.
  std::vector<const kueue::Workload*> workloads;
  std::vector<const ShortJob*> controllers;
  std::vector<Job> missing;     // The pods that those have not made.
  std::vector<size_t> in_twin;  // Its jobs there.
  bool is_manifest = false;
  bool is_part = false;  // It is only some pods of its jobs.
  bool is_at_rest = false;
  std::vector<const volcano::PodGroup*> groups;

  void Merge(const Party& other);
  // Its own name, and those of its pods, Workloads, PodGroups and owners.
  [[nodiscard]] std::vector<OwnerRef> Names(const Objects& objects) const;
  // Empty if no object tells.
  [[nodiscard]] std::optional<Time> WaitingSince() const;
};

// In order of name, and without their jobs in a twin. They point into `objects`.
std::vector<Party> PartiesOf(const Objects& objects);

}  // namespace gpuplan
