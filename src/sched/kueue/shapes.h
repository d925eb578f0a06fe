#pragma once

#include <deque>
#include <string>
#include <unordered_map>

#include "sched/kueue/entry.h"

namespace gpuplan::kueue {

// What Kueue charges to quota for a pod with these requests.
Resources ChargedFor(const Resources& requests, const Config& config);

// Gives like workloads the same Shape.
class ShapeTable {
 public:
  explicit ShapeTable(NameTable& resources) : resources_(resources) {}

  const Shape& ShapeOf(int64_t priority, const std::vector<PodSet>& pod_sets, const Config& config);
  // After the settings have changed.
  void Recharge(const Config& config);

 private:
  void Charge(SetShape& set, const Config& config);

  NameTable& resources_;
  std::deque<Shape> shapes_;
  std::unordered_map<size_t, std::vector<const Shape*>> by_hash_;
};

}  // namespace gpuplan::kueue
