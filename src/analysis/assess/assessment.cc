#include "analysis/assess/assessment.h"

#include <algorithm>

#include "base/text.h"
#include "model/setup.h"

namespace gpuplan::aicr {
namespace {

// In the order of the list of components. One with many images is shown once.
std::vector<KeyImage> KeyImagesOf(const Snapshot& snapshot) {
  const Entries* all = snapshot.Section("K8s.image");
  if (all == nullptr) return {};
  std::map<const StackComponent*, KeyImage> known;
  for (const auto& [image, tag] : *all) {
    if (const StackComponent* component = FindStackComponent(image)) {
      known.try_emplace(component, KeyImage{component->name, image, tag});
    }
  }
  std::vector<KeyImage> images;
  images.reserve(known.size());
  for (auto& [component, image] : known) images.push_back(std::move(image));
  return images;
}

// A unit that is not installed still lists every property, with its default.
Seen UnitState(const Snapshot& snapshot, std::string_view unit) {
  const auto property = [&](const char* name) {
    return Reading(snapshot, fmt::format("SystemD.{}.service.{}", unit, name));
  };
  const Seen load = property("LoadState");
  if (load.Text() == "not-found") return SeenTerm("assess.no-such-unit", load.path);
  return property("ActiveState");
}

std::vector<Observation> SystemOf(const Snapshot& snapshot, const Identity& identity) {
  return {{"os", identity.os},
          {"os-release", Reading(snapshot, "OS.release.PRETTY_NAME")},
          {"kernel", identity.kernel},
          {"runtime", identity.runtime},
          {"kubelet", FirstKnown({Reading(snapshot, "K8s.node.kubelet-version"),
                                  TallyOfFact(snapshot, "kubeletVersion")})},
          {"boot", KeysIn(snapshot, "OS.grub",
                          {"iommu", "intel_iommu", "amd_iommu", "console", "init_on_", "numa_balancing"})},
          {"gpu-modules", KeysIn(snapshot, "OS.kmod", {"nvidia", "nv_peer_mem", "gdrdrv", "nouveau"})},
          {"containerd-unit", UnitState(snapshot, "containerd")},
          {"kubelet-unit", UnitState(snapshot, "kubelet")},
          {"docker-unit", UnitState(snapshot, "docker")}};
}

std::vector<std::string_view> LackingSections(const Snapshot& snapshot) {
  std::vector<std::string_view> lacking;
  for (const char* name : {"GPU.smi", "OS.release", "OS.grub", "OS.kmod", "OS.sysctl", "SystemD",
                           "K8s.server", "K8s.image", "K8s.policy", "NodeTopology.label"}) {
    const auto next = snapshot.sections.lower_bound(name);
    if (next == snapshot.sections.end() || !next->first.starts_with(name)) lacking.emplace_back(name);
  }
  return lacking;
}

void NoteDoubts(const Snapshot& snapshot, const Assessment& assessment, Notes& notes) {
  if (snapshot.is_from_objects) notes.Assume("assess.from-objects");
  if (!snapshot.is_from_objects) notes.Assume("assess.one-node");
  if (assessment.inventory.racks_from_names) notes.Assume("assess.racks-from-names");
  const auto is_cut = [](const auto& entry) { return std::ranges::any_of(entry.second, &Mark::unnamed); };
  if (std::ranges::any_of(snapshot.labels, is_cut) || std::ranges::any_of(snapshot.taints, is_cut)) {
    notes.Warn("assess.lists-cut");
  }
  const std::string_view release = snapshot.Text("OS.release.VERSION_ID");
  const std::string_view image = snapshot.Text("K8s.node.os-image");
  if (image.starts_with("Ubuntu ") && !Contains(image, release)) {
    notes.Warn("assess.os-disagrees", {{"release", release}, {"image", image}});
  }
  if (assessment.identity.gpus_on_node.Text() == "0" && assessment.inventory.gpus > 0) {
    notes.Warn("assess.taken-on-cpu-node");
  }
}

}  // namespace

Assessment Assess(const Snapshot& snapshot, Notes& notes) {
  Assessment made{.images = KeyImagesOf(snapshot),
                  .inventory = ListNodes(snapshot),
                  .lacking = LackingSections(snapshot)};
  const Identity& identity = made.identity = Identify(snapshot, made.inventory);
  made.summary = {{"source-node", identity.source_node},   {"provider", identity.provider.name},
                  {"kubernetes", identity.kubernetes},     {"nodes", identity.nodes},
                  {"gpu-nodes", identity.gpu_nodes},       {"gpu-model", identity.gpu_model},
                  {"gpus-on-node", identity.gpus_on_node}, {"gpus", identity.gpus}};
  made.insights = InsightsOf(snapshot, identity, made.inventory);
  made.system = SystemOf(snapshot, identity);
  made.flags = ClusterFlags(snapshot, made.inventory);
  Append(made.flags, SourceNodeFlags(snapshot, identity, made.inventory));
  std::ranges::stable_sort(made.flags, std::greater(), &Finding::severity);
  NoteDoubts(snapshot, made, notes);
  return made;
}

}  // namespace gpuplan::aicr
