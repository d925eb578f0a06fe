#include "model/setup.h"

#include <algorithm>
#include <array>

#include "base/collections.h"
#include "base/text.h"

namespace gpuplan {

namespace {

constexpr auto kComponents = std::to_array<StackComponent>({
    {"gpu-operator", "GPU Operator", "gpu"},
    {"driver", "NVIDIA driver", "gpu"},
    {"container-toolkit", "Container Toolkit", "gpu"},
    {"k8s-device-plugin", "Device plugin", "gpu"},
    {"k8s-mig-manager", "MIG Manager", "gpu"},
    {"dcgm", "DCGM", "gpu"},
    {"dcgm-exporter", "DCGM Exporter", "gpu"},
    {"gdrdrv", "GDRCopy", "gpu"},
    {"node-feature-discovery", "Node Feature Discovery", "gpu"},
    {"k8s-dra-driver-gpu", "NVIDIA DRA driver", "dra"},
    {"dra-driver", "NVIDIA DRA driver", "dra"},
    {"dra-driver-nvidia-gpu", "NVIDIA DRA driver", "dra"},
    {"nvsentinel-*", "NVSentinel", "health"},
    {"gpu-health-monitor", "NVSentinel", "health"},
    {"node-problem-detector", "Node Problem Detector", "health"},
    {"slurm-operator", "Slinky", "slurm"},
    {"slurmctld", "Slurm", "slurm"},
    {"slurmd", "Slurm", "slurm"},
    {"runai-scheduler", "Run:ai", "scheduler"},
    {"kai-scheduler", "KAI Scheduler", "scheduler"},
    {"kueue", "Kueue", "scheduler"},
    {"vc-scheduler", "Volcano", "scheduler"},
    {"yunikorn", "YuniKorn", "scheduler"},
    {"hami", "HAMi", "scheduler"},
    {"amazon-k8s-cni", "Amazon VPC CNI", "cni"},
    {"azure-cns", "Azure CNI", "cni"},
    {"cilium", "Cilium", "cni"},
    {"calico-node", "Calico", "cni"},
    {"typha", "Calico", "cni"},
    {"flannel", "Flannel", "cni"},
    {"kindnetd", "kindnet", "cni"},
    {"kube-ovn", "Kube-OVN", "cni"},
    {"antrea-agent*", "Antrea", "cni"},
    {"multus-cni", "Multus", "cni"},
    {"aws-efa-k8s-device-plugin", "EFA device plugin", "rdma"},
    {"k8s-rdma-shared-dev-plugin", "RDMA shared device plugin", "rdma"},
    {"network-operator", "Network Operator", "rdma"},
    {"dranet", "DRANET", "rdma"},
    {"nccl-plugin-gib*", "gIB plugin", "rdma"},
    {"sriov-network-operator", "SR-IOV Network Operator", "sriov"},
    {"sriov-network-device-plugin", "SR-IOV device plugin", "sriov"},
    {"doca-driver", "DOCA driver", "ofed"},
    {"mofed", "MOFED", "ofed"},
    {"training-operator", "Kubeflow Training Operator", "platform"},
    {"mpi-operator", "MPI Operator", "platform"},
    {"k8s-nim-operator", "NIM Operator", "platform"},
    {"lws", "LeaderWorkerSet", "platform"},
    {"skyhook-operator", "Skyhook", "platform"},
    {"cert-manager-controller", "cert-manager", "platform"},
    {"kyverno", "Kyverno", "platform"},
    {"argocd", "Argo CD", "platform"},
    {"prometheus", "Prometheus", "platform"},
    {"kube-proxy", "kube-proxy", "platform"},
    {"coredns", "CoreDNS", "platform"},
});

}  // namespace

const StackComponent* FindStackComponent(std::string_view image) {
  const auto* found = std::ranges::find_if(kComponents, [&](const StackComponent& component) {
    std::string_view pattern = component.image;
    return ConsumeSuffix(pattern, "*") ? image.starts_with(pattern) : image == pattern;
  });
  return found != kComponents.end() ? found : nullptr;
}

bool IsMainPolicySetting(std::string_view key) {
  return Has(std::array{"enabled", "version", "strategy", "defaultMode", "defaultWorkload", "useHostMofed",
                        "kernelModuleType"},
             key);
}

}  // namespace gpuplan
