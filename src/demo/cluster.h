#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "demo/plan.h"

namespace gpuplan::demo {

// A number in [0, 1) that depends on its arguments alone, so any moment of history can be made on its own.
double Noise(uint64_t seed, uint64_t index);
std::string RandomHex(uint64_t seed, size_t digits);
uint64_t SeedFor(uint64_t seed, std::string_view name);

struct SampleNode {
  const NodeGroup* group = nullptr;
  std::string name;
  std::string ip;
  bool cordoned = false;
  bool has_lost_gpu = false;
};

struct SamplePod {
  const Service* service = nullptr;
  std::string name;
  const SampleNode* node = nullptr;  // Null if there is no room for it.
  Time started;
};

// A whole GPU or a MIG slice.
struct SampleDevice {
  const SampleNode* node = nullptr;
  int index = 0;
  std::string uuid;
  std::string profile;
  int slice_id = 0;
  int memory_mib = 0;
  bool lost = false;
  bool unused = false;  // Its pod asked for it, and does not touch it.
  std::vector<const SamplePod*> pods;
};

// A plan with its pods placed. The parts point at each other, so it stays where it was made.
struct SampleCluster {
  explicit SampleCluster(ClusterPlan outline);
  SampleCluster(const SampleCluster&) = delete;
  SampleCluster& operator=(const SampleCluster&) = delete;

  ClusterPlan plan;
  std::vector<SampleNode> nodes;
  std::vector<SampleDevice> devices;
  std::vector<SamplePod> pods;
};

int SliceMemoryMiB(std::string_view profile);
// The hash in the name of a service's ReplicaSet.
std::string TemplateHash(const Service& service);

}  // namespace gpuplan::demo
