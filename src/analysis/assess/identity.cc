#include "analysis/assess/identity.h"

#include <algorithm>
#include <set>

#include "base/text.h"

namespace gpuplan::aicr {
namespace {

struct Platform {
  std::string_view scheme;  // Of a node's provider id.
  std::string_view version_mark;
  std::string_view label;  // On the nodes of the managed service.
  std::string_view service;
  std::string_view name;
  std::string_view host;
  std::string_view hosting = "assess.cloud";
};

constexpr auto kPlatforms = std::to_array<Platform>({
    {"aws", "-eks-", "eks.amazonaws.com/", "eks", "EKS", "AWS"},
    {"gce", "-gke", "cloud.google.com/gke-", "gke", "GKE", "Google Cloud"},
    {"azure", "-aks", "kubernetes.azure.com/", "aks", "AKS", "Azure"},
    {"oci", "", "oke.oraclecloud.com/", "oke", "OKE", "Oracle Cloud"},
    {"ocid1", "", "oke.oraclecloud.com/", "oke", "OKE", "Oracle Cloud"},
    {"linode", "+lke", "lke.linode.com/", "lke", "LKE", "Linode"},
    {"metal3", "", "metal3.io/", "metal3", "Metal3", "Metal3", "assess.bare-metal"},
    {"kind", "", "", "kind", "kind", "kind", "assess.local"},
});

struct Placed {
  const Platform* platform = nullptr;
  std::string path;
};

Placed ByVersionOrLabels(const Snapshot& snapshot, const Seen& version) {
  for (const Platform& platform : kPlatforms) {
    if (!platform.version_mark.empty() && Contains(version.Text(), platform.version_mark)) {
      return {&platform, version.path};
    }
  }
  for (const Platform& platform : kPlatforms) {
    if (platform.label.empty()) continue;
    if (const Seen label = LabelFamily(snapshot, platform.label, platform.name); IsFound(label)) {
      return {&platform, label.path};
    }
  }
  return {};
}

Seen SignOfOpenShift(const Snapshot& snapshot) {
  if (snapshot.Text("OS.release.ID") == "rhcos") return Reading(snapshot, "OS.release.ID");
  if (Contains(snapshot.Text("K8s.node.os-image"), "Enterprise Linux CoreOS")) {
    return Reading(snapshot, "K8s.node.os-image");
  }
  for (const auto& [key, marks] : snapshot.labels) {
    if (Contains(key, "openshift.io/")) return SeenText(key, LabelPath(key));
  }
  return {};
}

// A provider id names the cloud, not the distribution that runs on it.
Provider ProviderOf(const Snapshot& snapshot, const Seen& version) {
  const Seen id =
      FirstKnown({Reading(snapshot, "K8s.node.provider-id"), Reading(snapshot, "K8s.provider.provider-id"),
                  TallyOfFact(snapshot, "providerID"), Reading(snapshot, "K8s.node.provider")});
  const std::string scheme =
      id.IsKnown() ? Lower(id.parts[0].text.substr(0, id.parts[0].text.find_first_of(":."))) : "";
  const auto* by_id = std::ranges::find_if(
      kPlatforms, [&](const Platform& each) { return each.scheme == scheme || each.service == scheme; });
  const Placed service = ByVersionOrLabels(snapshot, version);
  const Placed placed = by_id != kPlatforms.end() ? Placed{&*by_id, id.path} : service;
  Provider provider{.name = SeenText(scheme, id.path),
                    .hosting = {.path = id.path},
                    .control_plane = {.path = version.path}};
  if (const Platform* platform = placed.platform) {
    provider.name = SeenText(platform->name, placed.path);
    provider.service = platform->service;
    provider.hosting = SeenTerm(platform->hosting, placed.path);
    if (platform->hosting != "assess.cloud") {
      provider.control_plane = SeenTerm("assess.self-managed", placed.path);
    } else if (service.platform != nullptr) {
      provider.control_plane = SeenTerm("assess.managed", service.path);
    }
  }
  if (const Seen sign = SignOfOpenShift(snapshot); sign.IsKnown()) {
    provider.name = SeenText(
        placed.platform != nullptr ? fmt::format("OpenShift on {}", placed.platform->host) : "OpenShift",
        sign.path);
    provider.service = "ocp";
  }
  return provider;
}

Seen GpuModelOf(const Snapshot& snapshot) {
  Seen labelled = FirstKnown({Tally(snapshot, kProductLabel), TallyOfFact(snapshot, "gpuModel")});
  if (labelled.parts.size() > 1) return labelled;
  if (labelled.IsKnown()) labelled.parts[0].nodes.reset();
  return FirstKnown(
      {Reading(snapshot, "GPU.smi.gpu.model"), labelled, Reading(snapshot, "GPU.hardware.model")});
}

// A count of 0 from nvidia-smi only says that it could not be run.
Seen GpusOnSourceNode(const Snapshot& snapshot, const NodeInventory& inventory) {
  for (const char* path : {"GPU.smi.gpu-count", "GPU.hardware.gpu-count"}) {
    if (ParseInteger(snapshot.Text(path)) > 0) return Reading(snapshot, path);
  }
  const NodeRow* source = inventory.Find(snapshot.source_node);
  if (source != nullptr && source->has_gpus) return SeenCount(source->gpus, inventory.gpus_path);
  if (snapshot.Text("GPU.hardware.gpu-present") == "false") return SeenCount(0, "GPU.hardware.gpu-present");
  if (source != nullptr && source->gpus == 0 && snapshot.Text("GPU.smi.gpu.model").empty())
    return SeenCount(0, inventory.gpus_path);
  return {.path = "GPU.smi.gpu-count"};
}

// Whole words: a GH200 is no H200, and an L4 no L40.
std::string AcceleratorOf(const Seen& models) {
  constexpr auto kAccelerators = std::to_array<std::string_view>(
      {"gb300", "gb200", "b200", "h100", "h200", "a100", "rtx-pro-6000", "l40s", "l40"});
  std::set<std::string_view> found;
  for (const Seen::Part& model : models.parts) {
    const std::string words = fmt::format("-{}-", ReplaceAll(Lower(model.text), " ", "-"));
    const auto* match = std::ranges::find_if(
        kAccelerators, [&](std::string_view name) { return Contains(words, fmt::format("-{}-", name)); });
    found.insert(match != kAccelerators.end() ? *match : "");
  }
  return found.size() == 1 ? std::string(*found.begin()) : "";
}

std::string OsFamilyOf(const Snapshot& snapshot, const Seen& os) {
  struct Family {
    std::string_view id;
    std::string_view title;
    std::string_view value;
  };
  constexpr auto kFamilies = std::to_array<Family>({{"ubuntu", "Ubuntu", "ubuntu"},
                                                    {"rhcos", "Red Hat Enterprise Linux CoreOS", ""},
                                                    {"rhel", "Red Hat Enterprise Linux", "rhel"},
                                                    {"cos", "Container-Optimized OS", "cos"},
                                                    {"amzn", "Amazon Linux", "amazonlinux"},
                                                    {"al2", "Amazon Linux", "amazonlinux"},
                                                    {"al2023", "Amazon Linux", "amazonlinux"},
                                                    {"ol", "Oracle Linux", "ol"},
                                                    {"talos", "Talos", "talos"}});
  const Seen ids = FirstKnown({Reading(snapshot, "OS.release.ID"),
                               Tally(snapshot, "feature.node.kubernetes.io/system-os_release.ID")});
  std::set<std::string_view> found;
  for (const Seen::Part& part : ids.IsKnown() ? ids.parts : os.parts) {
    const auto* match = std::ranges::find_if(kFamilies, [&](const Family& family) {
      return ids.IsKnown() ? Lower(part.text) == family.id : part.text.starts_with(family.title);
    });
    found.insert(match != kFamilies.end() ? match->value : "");
  }
  return found.size() == 1 ? std::string(*found.begin()) : "";
}

// An image's tag is the version, then the system that it was built for.
Seen DriverOfImage(const Snapshot& snapshot) {
  const std::string_view tag = snapshot.Text("K8s.image.driver");
  const std::string_view version = tag.substr(0, tag.find('-'));
  const bool is_version = version.find('.') == 3 && ParseInteger(version.substr(0, 3)) && !Contains(tag, ",");
  return SeenText(is_version ? version : "", "K8s.image.driver");
}

}  // namespace

Identity Identify(const Snapshot& snapshot, const NodeInventory& inventory) {
  const auto first = [&](std::string_view path, std::string_view fact) {
    return FirstKnown({Reading(snapshot, path), TallyOfFact(snapshot, fact)});
  };
  const bool has_summary = ParseInteger(snapshot.Text("NodeTopology.summary.node-count")) > 0;
  const std::optional<int64_t> nodes = snapshot.NodeCount();
  Identity identity{
      .source_node =
          FirstKnown({Reading(snapshot, "metadata.source-node"), Reading(snapshot, "metadata.source"),
                      SeenText(snapshot.source_node, "K8s.node.source-node")}),
      .kubernetes = FirstKnown(
          {first("K8s.server.version", "kubeletVersion"), Reading(snapshot, "K8s.node.kubelet-version")}),
      .nodes = SeenCount(nodes, has_summary || !nodes ? "NodeTopology.summary.node-count"
                                                      : LabelPath("kubernetes.io/hostname")),
      .gpu_nodes = SeenCount(inventory.gpu_nodes, inventory.gpus_path),
      .gpu_model = GpuModelOf(snapshot),
      .gpus_on_node = GpusOnSourceNode(snapshot, inventory),
      .gpus = SeenCount(inventory.gpus, inventory.gpus_path),
      .driver = FirstKnown({Reading(snapshot, "GPU.smi.driver"), inventory.drivers, DriverOfImage(snapshot)}),
      .cuda = FirstKnown({Reading(snapshot, "GPU.smi.cuda-version"), inventory.cuda}),
      .os = FirstKnown({first("K8s.node.os-image", "osImage"), Reading(snapshot, "OS.release.PRETTY_NAME")}),
      .kernel = FirstKnown({first("K8s.node.kernel-version", "kernelVersion"),
                            Reading(snapshot, "OS.sysctl./proc/sys/kernel/osrelease"),
                            Tally(snapshot, kKernelLabel)}),
      .runtime = FirstKnown({first("K8s.node.container-runtime-id", "containerRuntimeVersion"),
                             Reading(snapshot, "K8s.node.container-runtime-name")})};
  identity.provider = ProviderOf(snapshot, identity.kubernetes);
  identity.accelerator = AcceleratorOf(FirstKnown({Tally(snapshot, kProductLabel), identity.gpu_model}));
  identity.os_family = OsFamilyOf(snapshot, identity.os);
  return identity;
}

}  // namespace gpuplan::aicr
