#include "model/instance_types.h"

#include <fmt/core.h>

namespace gpuplan {
namespace {

struct InstanceSize {
  const char* name;
  int64_t cpus;
  int64_t gib;
  int64_t gpus;
};

Node AwsInstance(std::string_view family, const char* gpu, InstanceSize size) {
  Node node{
      .meta = {.labels = {{kInstanceTypeLabel, fmt::format("{}.{}", family, size.name)},
                          {"kubernetes.io/arch", "amd64"},
                          {"kubernetes.io/os", "linux"},
                          {"karpenter.k8s.aws/instance-category", family.substr(0, 1)},
                          {"karpenter.k8s.aws/instance-generation", family.substr(1, 1)},
                          {"karpenter.k8s.aws/instance-family", family},
                          {"karpenter.k8s.aws/instance-size", size.name},
                          {"karpenter.k8s.aws/instance-cpu", std::to_string(size.cpus)},
                          {"karpenter.k8s.aws/instance-memory", std::to_string(size.gib * 1024)},
                          {"karpenter.k8s.aws/instance-gpu-manufacturer", "nvidia"},
                          {"karpenter.k8s.aws/instance-gpu-name", gpu},
                          {"karpenter.k8s.aws/instance-gpu-count", std::to_string(size.gpus)}}},
      .capacity = {{"cpu", size.cpus * 1000}, {"memory", size.gib << 30}, {"nvidia.com/gpu", size.gpus}}};
  node.allocatable = node.capacity;
  node.allocatable["cpu"] -= 500;
  node.allocatable["memory"] = node.capacity["memory"] / 100 * 90;
  return node;
}

std::vector<Node> ListAwsInstances() {
  constexpr auto kGSizes = std::to_array<InstanceSize>({{"xlarge", 4, 16, 1},
                                                        {"2xlarge", 8, 32, 1},
                                                        {"4xlarge", 16, 64, 1},
                                                        {"8xlarge", 32, 128, 1},
                                                        {"16xlarge", 64, 256, 1},
                                                        {"12xlarge", 48, 192, 4},
                                                        {"24xlarge", 96, 384, 4},
                                                        {"48xlarge", 192, 768, 8}});
  std::vector<Node> nodes = {AwsInstance("g4dn", "t4", {"metal", 96, 384, 8}),
                             AwsInstance("p4d", "a100", {"24xlarge", 96, 1152, 8}),
                             AwsInstance("p4de", "a100", {"24xlarge", 96, 1152, 8}),
                             AwsInstance("p5", "h100", {"4xlarge", 16, 256, 1}),
                             AwsInstance("p5", "h100", {"48xlarge", 192, 2048, 8}),
                             AwsInstance("p5e", "h200", {"48xlarge", 192, 2048, 8}),
                             AwsInstance("p5en", "h200", {"48xlarge", 192, 2048, 8}),
                             AwsInstance("p6-b200", "b200", {"48xlarge", 192, 2048, 8})};
  for (const InstanceSize& size : kGSizes) {
    if (size.cpus <= 64) nodes.push_back(AwsInstance("g4dn", "t4", size));
    nodes.push_back(AwsInstance("g5", "a10g", size));
    nodes.push_back(AwsInstance("g6", "l4", size));
    nodes.push_back(AwsInstance("g6e", "l40s", {size.name, size.cpus, size.gib * 2, size.gpus}));
  }
  return nodes;
}

}  // namespace

const std::vector<Node>& AwsGpuInstances() {
  static const std::vector<Node> kNodes = ListAwsInstances();
  return kNodes;
}

}  // namespace gpuplan
