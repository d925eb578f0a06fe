// What sets one provider's cluster apart from another's, under nine heads.

#include <algorithm>

#include "analysis/assess/assessment.h"
#include "base/text.h"

namespace gpuplan::aicr {
namespace {

// The API server's platform says nothing about the nodes, but a kernel's name may.
Seen SourceArchitecture(const Snapshot& snapshot, const Seen& kernel) {
  Seen stated = Reading(snapshot, "OS.sysctl./proc/sys/kernel/arch");
  const std::string name = kernel.Text();
  if (stated.IsKnown() || kernel.parts.size() != 1) return stated;
  if (name.ends_with("-64k") || Contains(name, "aarch64")) return SeenText("aarch64", kernel.path);
  return Contains(name, "x86_64") ? SeenText("x86_64", kernel.path) : stated;
}

Insight CpuInsight(const Snapshot& snapshot, const Identity& identity) {
  const Seen tally = Tally(snapshot, "kubernetes.io/arch");
  const Seen mix =
      tally.IsKnown()
          ? SeenTerm(tally.parts.size() > 1 ? "assess.heterogeneous" : "assess.homogeneous", tally.path)
          : tally;
  return {
      "cpu",
      {{"architecture", FirstKnown({tally, SourceArchitecture(snapshot, identity.kernel)})}, {"mix", mix}}};
}

Seen MigState(const Snapshot& snapshot) {
  Seen products = Tally(snapshot, kProductLabel);
  std::erase_if(products.parts, [](const Seen::Part& part) { return !Contains(part.text, "-MIG-"); });
  for (const auto& [key, marks] : snapshot.labels) {
    std::string_view profile = key;
    if (!ConsumePrefix(profile, "nvidia.com/mig-") || !ConsumeSuffix(profile, ".count")) continue;
    products.parts.push_back({std::string(profile), CountOf(marks)});
    products.path = kLabelSection;
  }
  const Seen capable = Tally(snapshot, "nvidia.com/mig.capable");
  return FirstKnown({Tally(snapshot, "nvidia.com/mig.config"), products,
                     capable.Text() == "false" ? SeenTerm("assess.not-capable", capable.path) : Seen()});
}

// The names of liquid-cooled chassis say so. Those of others say nothing.
Seen LiquidCooled(const Snapshot& snapshot) {
  Seen machines = Tally(snapshot, "nvidia.com/gpu.machine");
  std::erase_if(machines.parts, [](const Seen::Part& part) { return !Contains(part.text, "LCC"); });
  return machines;
}

Insight GpuInsight(const Snapshot& snapshot, const Identity& identity, const NodeInventory& inventory) {
  return {"gpu",
          {{"gpu-model", FirstKnown({Tally(snapshot, kProductLabel), identity.gpu_model})},
           {"gpu-family", FirstKnown({Tally(snapshot, "nvidia.com/gpu.family"),
                                      Reading(snapshot, "GPU.smi.gpu.product-architecture")})},
           {"gpu-memory", Tally(snapshot, "nvidia.com/gpu.memory")},
           {"driver", FirstKnown({inventory.drivers, identity.driver})},
           {"cuda", FirstKnown({inventory.cuda, identity.cuda})},
           {"mig", MigState(snapshot)},
           {"mig-strategy", FirstKnown({Tally(snapshot, "nvidia.com/mig.strategy"),
                                        Reading(snapshot, "K8s.policy.mig.strategy")})},
           {"sharing", Tally(snapshot, "nvidia.com/gpu.sharing-strategy")},
           {"addressing", Reading(snapshot, "GPU.smi.gpu.addressing-mode")},
           {"persistence", Reading(snapshot, "GPU.smi.gpu.persistence-mode")},
           {"machine", Tally(snapshot, "nvidia.com/gpu.machine")},
           {"liquid-cooled", LiquidCooled(snapshot)}}};
}

// How many there are. Their members are in the inventory.
Seen GroupCount(const Snapshot& snapshot, const NodeInventory& inventory, Grouping by,
                std::string_view label) {
  const int64_t count = std::ranges::count(inventory.groups, by, &NodeGroup::by);
  if (count > 0) return SeenCount(count, LabelPath(label));
  return snapshot.labels.empty() ? Seen{.path = LabelPath(label)}
                                 : SeenTerm("assess.none-seen", std::string(kLabelSection));
}

Seen NodesWith(const Snapshot& snapshot, std::string_view label, std::string_view name) {
  Seen seen = Labelled(snapshot, label);
  if (!IsFound(seen)) return seen;
  const auto yes = std::ranges::find(seen.parts, "true", &Seen::Part::text);
  if (yes == seen.parts.end()) return SeenTerm("assess.none-seen", seen.path);
  return {{{std::string(name), yes->nodes}}, seen.path};
}

Seen OrCapability(const Seen& seen, const Snapshot& snapshot, std::string_view key, std::string_view name) {
  const std::string path = fmt::format("NetworkTopology.capabilities.{}", key);
  return !IsFound(seen) && snapshot.Text(path) == "true" ? SeenText(name, path) : seen;
}

Insight TopologyInsight(const Snapshot& snapshot, const NodeInventory& inventory) {
  const Seen rdma = AnyFound({NodesWith(snapshot, "feature.node.kubernetes.io/rdma.available", "RDMA"),
                              NodesWith(snapshot, "feature.node.kubernetes.io/rdma.capable", "RDMA"),
                              KeysIn(snapshot, "OS.kmod", {"efa", "mlx5_ib"})});
  const Seen sriov = NodesWith(snapshot, "feature.node.kubernetes.io/network-sriov.capable", "SR-IOV");
  return {"topology",
          {{"blocks", GroupCount(snapshot, inventory, Grouping::kBlock, kBlockLabel)},
           {"cliques", GroupCount(snapshot, inventory, Grouping::kClique, kCliqueLabel)},
           {"compute-domains", Labelled(snapshot, "resource.nvidia.com/computeDomain")},
           {"zones", Labelled(snapshot, "topology.kubernetes.io/zone")},
           {"rdma-hardware", OrCapability(rdma, snapshot, "rdma", "RDMA")},
           {"sriov-hardware", OrCapability(sriov, snapshot, "sriov", "SR-IOV")},
           {"link-type", Reading(snapshot, "NetworkTopology.identity.linkType")}}};
}

Seen CordonedNodes(const Snapshot& snapshot) {
  const std::vector<Mark>& marks = MarksOf(snapshot.taints, kCordonTaint);
  if (!marks.empty()) {
    // A node has the taint once for each effect.
    return SeenCount(std::ranges::max(marks, {}, &Mark::Count).Count(),
                     fmt::format("{}.{}", kTaintSection, kCordonTaint));
  }
  if (!snapshot.taints.empty()) return SeenCount(0, std::string(kTaintSection));
  const char* path = "NodeTopology.summary.taint-count";
  return snapshot.Text(path) == "0" && snapshot.NodeCount() ? SeenCount(0, path)
                                                            : Seen{.path = std::string(kTaintSection)};
}

Insight ManagementInsight(const Snapshot& snapshot) {
  return {"management",
          {{"manager", AnyFound({LabelFamily(snapshot, "k8saas.nvidia.com/", "K8SaaS"),
                                 LabelFamily(snapshot, "node.dgxc.nvidia.com/", "DGX Cloud"),
                                 LabelFamily(snapshot, "hypershift.openshift.io/", "HyperShift"),
                                 LabelFamily(snapshot, "karpenter.sh/", "Karpenter")})},
           {"health-monitor", AnyFound({Software(snapshot, "health"),
                                        LabelFamily(snapshot, "nvsentinel.dgxc.nvidia.com/", "NVSentinel"),
                                        LabelFamily(snapshot, kHealthLabel, "NVSentinel")})},
           {"health-states", Labelled(snapshot, kHealthLabel)},
           {"cordoned", CordonedNodes(snapshot)}}};
}

Insight SchedulingInsight(const Snapshot& snapshot) {
  const char* path = "K8s.slinky-slurm.collection-state";
  Seen slurm = Software(snapshot, "slurm");
  if (!IsFound(slurm) && snapshot.Text(path) == "detected") slurm = SeenText("Slinky", path);
  if (!IsFound(slurm) && snapshot.Text(path) == "absent") slurm = SeenTerm("assess.none-seen", path);
  const Seen style =
      slurm.IsKnown() ? SeenTerm(IsFound(slurm) ? "assess.hpc" : "assess.cloud-native", slurm.path) : slurm;
  return {"scheduling",
          {{"style", style}, {"slurm", slurm}, {"schedulers", Software(snapshot, "scheduler")}}};
}

Insight NetworkingInsight(const Snapshot& snapshot) {
  return {"networking",
          {{"cni", Software(snapshot, "cni")},
           {"rdma-software", Software(snapshot, "rdma")},
           {"gpudirect", Reading(snapshot, "K8s.policy.driver.rdma.enabled")},
           {"sriov-software", Software(snapshot, "sriov")},
           {"ofed", AnyFound({Software(snapshot, "ofed"),
                              LabelFamily(snapshot, "network.nvidia.com/operator.mofed", "MOFED")})},
           {"rdma-modules",
            KeysIn(snapshot, "OS.kmod", {"ib_", "mlx5_", "efa", "rdma_", "nvidia_peermem", "nv_peer_mem"})}}};
}

Insight SecurityInsight(const Snapshot& snapshot) {
  const Seen plugin = NodesWith(snapshot, "nvidia.com/dra-kubelet-plugin", "NVIDIA DRA driver");
  return {"security",
          {{"cc-manager", Reading(snapshot, "K8s.policy.ccManager.enabled")},
           {"cc-mode", FirstKnown({Tally(snapshot, "nvidia.com/cc.mode.state"),
                                   Reading(snapshot, "K8s.policy.ccManager.defaultMode")})},
           {"psa", Reading(snapshot, "K8s.policy.psa.enabled")},
           {"sandbox", Reading(snapshot, "K8s.policy.sandboxWorkloads.enabled")},
           {"dra", AnyFound({Software(snapshot, "dra"), plugin})}}};
}

Seen RuntimeLimit(const Snapshot& snapshot, std::string_view name) {
  Seen limit = Reading(snapshot, fmt::format("SystemD.containerd.service.{}", name));
  if (snapshot.Text("SystemD.containerd.service.LoadState") == "not-found") {
    return SeenTerm("assess.no-such-unit", "SystemD.containerd.service.LoadState");
  }
  return limit.Text() == kNoLimit ? SeenTerm("assess.unlimited", limit.path) : limit;
}

Insight SignalsInsight(const Snapshot& snapshot) {
  const auto sysctl = [&](const char* name) {
    return Reading(snapshot, fmt::format("OS.sysctl./proc/sys/{}", name));
  };
  return {"signals",
          {{"swappiness", sysctl("vm/swappiness")},
           {"overcommit", sysctl("vm/overcommit_memory")},
           {"min-free", sysctl("vm/min_free_kbytes")},
           {"file-max", sysctl("fs/file-max")},
           {"threads-max", sysctl("kernel/threads-max")},
           {"hugepages", sysctl("vm/nr_hugepages")},
           {"boot-hugepages", KeysIn(snapshot, "OS.grub", {"hugepages", "default_hugepagesz"})},
           {"memlock", RuntimeLimit(snapshot, "LimitMEMLOCK")},
           {"nofile", RuntimeLimit(snapshot, "LimitNOFILE")},
           {"persistence", Reading(snapshot, "GPU.smi.gpu.persistence-mode")}}};
}

}  // namespace

std::vector<Insight> InsightsOf(const Snapshot& snapshot, const Identity& identity,
                                const NodeInventory& inventory) {
  const Provider& provider = identity.provider;
  return {{"provider",
           {{"provider", provider.name},
            {"hosting", provider.hosting},
            {"control-plane", provider.control_plane},
            {"region", Labelled(snapshot, "topology.kubernetes.io/region")},
            {"instance-types", Labelled(snapshot, "node.kubernetes.io/instance-type")}}},
          CpuInsight(snapshot, identity),
          GpuInsight(snapshot, identity, inventory),
          TopologyInsight(snapshot, inventory),
          ManagementInsight(snapshot),
          SchedulingInsight(snapshot),
          NetworkingInsight(snapshot),
          SecurityInsight(snapshot),
          SignalsInsight(snapshot)};
}

}  // namespace gpuplan::aicr
