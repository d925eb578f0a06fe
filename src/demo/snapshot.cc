#include "demo/snapshot.h"

#include "base/text.h"
#include "demo/cluster.h"
#include "model/snapshot_objects.h"

namespace gpuplan::demo {
namespace {

constexpr const char* kUnlimited = "18446744073709551615";
constexpr const char* kOlderDriver = "570.172.08";

// Two clusters are built alike, but for some drift. The third is on premises.
struct Build {
  bool is_cloud = true;
  std::string kubernetes = "v1.33.5-eks-3025e55";
  std::string driver = "580.82.07";
  std::string cuda = "13.0";
  std::string kernel = "6.8.0-1036-aws";
  std::string gpu_operator = "v25.3.3";
  std::string persistence = "Enabled";
  std::string memlock = kUnlimited;
  std::string huge_pages = "5128";
  std::string straggler;  // A node that missed the last upgrade of the driver.
};

Build BuildOf(const std::string& cluster, const std::vector<Node>& nodes) {
  if (cluster == "research") {
    return {.is_cloud = false,
            .kubernetes = "v1.32.9",
            .driver = kOlderDriver,
            .cuda = "12.8",
            .kernel = "6.8.0-85-generic",
            .persistence = "Disabled",
            .huge_pages = "0"};
  }
  if (cluster == "prod-eu-west") return {.gpu_operator = "v25.3.0", .memlock = "8388608"};
  const auto last_h100 = std::find_if(
      nodes.rbegin(), nodes.rend(), [](const Node& node) { return node.meta.labels[kGroupLabel] == "h100"; });
  return {.straggler = last_h100 != nodes.rend() ? last_h100->meta.name : ""};
}

// The labels of discovery agents, which the other commands do not read.
void AddDiscoveredLabels(const Build& build, std::vector<Node>& nodes) {
  constexpr size_t kNodesPerRack = 3;
  NameMap<size_t> racked;
  NameMap<size_t> racks;
  for (Node& node : nodes) {
    Labels& labels = node.meta.labels;
    const std::string group(labels[kGroupLabel]);
    const std::string place = fmt::format("{}/{}", group, racked[group]++ / kNodesPerRack);
    const size_t rack = racks.try_emplace(place, racks.size() + 1).first->second;
    labels.Add("example.com/rack", fmt::format("rack-{}", rack));
    labels.Add("nvidia.com/cuda.driver-version.full",
               node.meta.name == build.straggler ? kOlderDriver : build.driver);
    labels.Add("nvidia.com/cuda.runtime-version.full",
               node.meta.name == build.straggler ? "12.8" : build.cuda);
    labels.Add("feature.node.kubernetes.io/kernel-version.full", build.kernel);
    if (build.is_cloud) labels.Add("eks.amazonaws.com/nodegroup", group);
    if (!build.is_cloud) labels.Add("feature.node.kubernetes.io/pci-15b3.present", "true");
    if (node.cordoned) labels.Add("dgxc.nvidia.com/nvsentinel-state", "remediation-failed");
    if (group != "h100") continue;
    labels.Add("network.topology.nvidia.com/accelerator", fmt::format("block-{}", rack));
    labels.Add("nvidia.com/gpu.clique", RandomHex(SeedFor(5, place), 8) + ".1");
  }
}

void AddClusterSections(const Build& build, aicr::Snapshot& snapshot) {
  snapshot.sections["K8s.server"] = {{"version", build.kubernetes}};
  snapshot.sections["K8s.policy"] = {{"ccManager.enabled", "false"},
                                     {"driver.enabled", "true"},
                                     {"driver.rdma.enabled", build.is_cloud ? "true" : "false"},
                                     {"driver.version", build.driver},
                                     {"mig.strategy", "mixed"},
                                     {"psa.enabled", "false"},
                                     {"sandboxWorkloads.enabled", "false"}};
  aicr::Entries& images = snapshot.sections["K8s.image"] = {
      {"container-toolkit", "v1.17.8"},          {"dcgm-exporter", "4.3.1-4.4.0"},
      {"driver", build.driver + "-ubuntu24.04"}, {"gpu-operator", build.gpu_operator},
      {"k8s-device-plugin", "v0.17.4"},          {"prometheus", "v2.53.0"}};
  if (build.is_cloud) {
    images.insert({{"amazon-k8s-cni", "v1.20.1"}, {"aws-efa-k8s-device-plugin", "v0.5.3"}});
  } else {
    images.insert(
        {{"cilium", "v1.18.1"}, {"kueue", "v0.14.2"}, {"nvsentinel-gpu-health-monitor", "1.167.1"}});
  }
}

void AddNodeSections(const Build& build, const Node& node, aicr::Snapshot& snapshot) {
  NameMap<aicr::Entries>& sections = snapshot.sections;
  sections["K8s.node"] = {{"container-runtime-id", "containerd://1.7.28"},
                          {"kernel-version", build.kernel},
                          {"os-image", "Ubuntu 24.04.3 LTS"},
                          {"provider-id", (build.is_cloud ? "aws:///" : "metal3://") + node.meta.name},
                          {"source-node", node.meta.name}};
  sections["GPU.smi"] = {{"cuda-version", build.cuda},
                         {"driver", build.driver},
                         {"gpu-count", std::string(node.meta.labels[aicr::kCountLabel])},
                         {"gpu.model", ReplaceAll(node.meta.labels[aicr::kProductLabel], "-", " ")},
                         {"gpu.persistence-mode", build.persistence}};
  sections["OS.release"] = {{"ID", "ubuntu"}, {"PRETTY_NAME", "Ubuntu 24.04.3 LTS"}, {"VERSION_ID", "24.04"}};
  sections["OS.grub"] = {{"iommu", "pt"}, {"ro", ""}};
  sections["OS.kmod"] = {{build.is_cloud ? "efa" : "mlx5_ib", "true"},
                         {"ib_core", "true"},
                         {"nvidia", "true"},
                         {"nvidia_uvm", "true"}};
  sections["OS.sysctl"] = {{"/proc/sys/fs/file-max", "9223372036854775807"},
                           {"/proc/sys/kernel/threads-max", "8254222"},
                           {"/proc/sys/vm/min_free_kbytes", build.is_cloud ? "2097152" : "67584"},
                           {"/proc/sys/vm/nr_hugepages", build.huge_pages},
                           {"/proc/sys/vm/overcommit_memory", "1"},
                           {"/proc/sys/vm/swappiness", "10"}};
  sections["SystemD.containerd.service"] = {
      {"ActiveState", "active"},
      {"CPUUsageNSec", std::to_string(SeedFor(6, snapshot.name) >> 16U)},
      {"Delegate", "true"},
      {"KillMode", "process"},
      {"LimitMEMLOCK", build.memlock},
      {"LimitNOFILE", kUnlimited},
      {"LoadState", "loaded"},
      {"SubState", "running"}};
}

}  // namespace

aicr::Snapshot SampleSnapshot(const std::string& cluster, const Objects& objects) {
  Objects described{.nodes = objects.nodes, .listed = objects.listed};
  const Build build = BuildOf(cluster, described.nodes);
  AddDiscoveredLabels(build, described.nodes);
  aicr::Snapshot snapshot = aicr::SnapshotOfObjects(cluster, described);
  const Node& source = *std::ranges::max_element(described.nodes, {}, [](const Node& node) {
    return ParseInteger(node.meta.labels[aicr::kCountLabel]);
  });
  snapshot.is_from_objects = false;
  snapshot.api_version = "aicr.nvidia.com/v1alpha1";
  snapshot.tool_version = "0.11.1";
  snapshot.source_node = source.meta.name;
  snapshot.taken = kNow;
  AddClusterSections(build, snapshot);
  AddNodeSections(build, source, snapshot);
  return snapshot;
}

}  // namespace gpuplan::demo
