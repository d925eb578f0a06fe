#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"

// The outline of a sample cluster, from which its objects and history are generated.
namespace gpuplan::demo {

// The sample data always ends here, so that it gives the same output on every run. A Tuesday, 14:00 UTC.
constexpr Time kNow{std::chrono::seconds(1'772'546'400)};
constexpr std::chrono::days kHistory{21};
constexpr Time kLostSince = kNow - std::chrono::hours(9);

constexpr Time kTrainingSince = kNow - std::chrono::hours(31);

constexpr std::string_view kGroupLabel = "example.com/node-group";

constexpr int kCoresPerGpu = 16;
constexpr int kGiBPerGpu = 128;

struct NodeGroup {
  std::string name;
  std::string product;  // As the driver reports it.
  int memory_mib = 0;
  int max_watts = 0;
  int nodes = 0;
  int gpus = 0;
  int replicas = 1;                 // Above 1 for time-slicing.
  std::vector<std::string> slices;  // The MIG layout of each GPU.
  bool last_is_cordoned = false;
  bool last_gpu_is_lost = false;
};

enum class Behaviour {
  kServing,   // Follows the daily and weekly traffic.
  kTraining,  // Flat out, in runs that replace each other.
  kNotebook,  // Used in the morning, then left.
};

// A model server that exports its load.
struct Server {
  std::string model;     // Empty if it exports none.
  bool is_vllm = false;  // Otherwise it is Triton.
  double ceiling = 0;    // Requests per second, which one pod would only near.
  double used = 0;       // The share of that which it has now.
  double target = 0;     // The share at which its HPA adds pods; 0 if that goes by something else.
};

struct Service {
  std::string ns;
  std::string name;
  Behaviour behaviour = Behaviour::kServing;
  std::string group;    // The nodes that it selects; empty for a service without GPUs, which runs anywhere.
  std::string profile;  // The MIG profile that it asks for.
  int pods = 0;
  int units = 0;  // Per pod.
  double utilization = 0;
  double memory = 0;
  int max_replicas = 0;  // Above 0 if it has an HPA.
  int unused_units = 0;  // Of each pod's.
  int cores = 8;
  int memory_gib = 64;
  std::string contact;
  int quota = 0;  // Above 0 if its namespace has one.
  Server server;
};

// A ClusterQueue, for the training jobs of one namespace.
struct TeamQueue {
  std::string ns;
  int gpus = 0;
};

struct ClusterPlan {
  std::string name;
  uint64_t seed = 0;
  double qps = 0;
  std::vector<NodeGroup> groups;
  std::vector<Service> services;
  std::vector<TeamQueue> queues;
  std::vector<Service> backlog;  // Jobs that wait for quota, and so have no pods.
};

// The three clusters of --demo.
std::vector<ClusterPlan> SampleFleet();

// One cluster of 8-GPU nodes, with this many pods in all.
ClusterPlan ClusterOfSize(int nodes, int pods);

}  // namespace gpuplan::demo
