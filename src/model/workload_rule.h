#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/enum_names.h"
#include "model/load.h"

namespace gpuplan {

// Only what serves grows with the traffic.
enum class Role { kServing, kTraining, kBatch, kNotebook, kOther };
constexpr auto NamesOf(Role) { return std::array{"serving", "training", "batch", "notebook", "other"}; }

// Workloads for which each condition that is set holds.
struct WorkloadScope {
  std::string cluster;
  std::string ns;
  std::string name;  // NAME or Kind/NAME, of any of its owners.
  std::string model;

  // Of two rules, the higher overrides.
  [[nodiscard]] int Precision() const {
    return (name.empty() ? 0 : 8) + (model.empty() ? 0 : 4) + (ns.empty() ? 0 : 2) +
           (cluster.empty() ? 0 : 1);
  }
};

// What the user states about some workloads, in the configuration or in a flag.
struct WorkloadRule {
  WorkloadScope scope;
  std::optional<Role> role;
  std::string served_model;
  std::optional<double> growth;
  std::optional<double> capacity;  // Requests per second of one replica.
  std::string load_test_file;
  std::vector<OperatingPoint> load_test;  // What is in that file.
  std::optional<int64_t> max_replicas;    // For an autoscaler that is not read.
  LatencyTarget latency;
  std::string flag;  // As it was typed. Such a rule must match something.
};

}  // namespace gpuplan
