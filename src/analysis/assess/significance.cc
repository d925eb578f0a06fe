// How much a difference matters. docs/diff.md lists the same.

#include <algorithm>
#include <set>
#include <span>

#include "analysis/assess/difference.h"
#include "base/text.h"
#include "model/setup.h"

namespace gpuplan::aicr {
namespace {

// A * stands for any text.
bool Matches(std::string_view path, std::string_view pattern) {
  const size_t star = pattern.find('*');
  if (star == std::string_view::npos) return path == pattern;
  if (!ConsumePrefix(path, pattern.substr(0, star))) return false;
  const std::string_view rest = pattern.substr(star + 1);
  for (size_t skip = 0; !rest.empty() && skip <= path.size(); ++skip) {
    if (Matches(path.substr(skip), rest)) return true;
  }
  return rest.empty();
}

bool MatchesAny(std::string_view path, std::span<const std::string_view> patterns) {
  return std::ranges::any_of(patterns, [&](std::string_view pattern) { return Matches(path, pattern); });
}

// These move while nothing is changed, or with any restart.
constexpr auto kCounters =
    std::to_array<std::string_view>({"OS.sysctl./proc/sys/fs/dentry-state",
                                     "OS.sysctl./proc/sys/fs/*-nr",
                                     "OS.sysctl./proc/sys/fs/inode-state",
                                     "OS.sysctl./proc/sys/fs/quota/*",
                                     "OS.sysctl./proc/sys/kernel/ns_last_pid",
                                     "OS.sysctl./proc/sys/kernel/pty/nr",
                                     "OS.sysctl./proc/sys/kernel/random/*",
                                     "OS.sysctl./proc/sys/kernel/hung_task_detect_count",
                                     "OS.sysctl./proc/sys/kernel/perf_event_max_sample_rate",
                                     "SystemD.*.CPUUsageNSec",
                                     "SystemD.*Current",
                                     "SystemD.*Peak",
                                     "SystemD.*.MemoryAvailable",
                                     "SystemD.*Timestamp*",
                                     "SystemD.*PID",
                                     "SystemD.*.InvocationID",
                                     "SystemD.*.ControlGroupId",
                                     "SystemD.*.IOReadBytes",
                                     "SystemD.*.IOWriteBytes",
                                     "SystemD.*.IO*Operations",
                                     "SystemD.*.IP*gressBytes",
                                     "SystemD.*.IP*gressPackets",
                                     "NodeTopology.label.nvidia.com/gfd.timestamp"});

// These name a machine, follow from its size, or repeat another reading.
constexpr auto kIncidentals =
    std::to_array<std::string_view>({"K8s.*.source-node",
                                     "K8s.*.provider-id",
                                     "K8s.server.platform",
                                     "K8s.server.goVersion",
                                     "K8s.server.git*",
                                     "K8s.server.buildDate",
                                     "K8s.node.container-runtime-version",
                                     "K8s.image.aicr",
                                     "K8s.image.eidos",
                                     "K8s.image.cns",
                                     "OS.grub.BOOT_IMAGE",
                                     "OS.grub.boot",
                                     "OS.grub.ostree",
                                     "OS.sysctl./proc/sys/kernel/hostname",
                                     "OS.sysctl./proc/sys/kernel/osrelease",
                                     "OS.sysctl./proc/sys/kernel/version",
                                     "OS.sysctl./proc/sys/user/max_*_namespaces",
                                     "OS.sysctl./proc/sys/fs/epoll/max_user_watches",
                                     "OS.sysctl./proc/sys/vm/nr_hugepages_mempolicy",
                                     "SystemD.*Soft",
                                     "SystemD.*.LimitSIGPENDING",
                                     "SystemD.*.Exec*Ex",
                                     "NodeTopology.summary.label-count",
                                     "NodeTopology.summary.taint-count",
                                     "NodeTopology.label.*/uuid",
                                     "NodeTopology.label.*beta.kubernetes.io/*",
                                     "NodeTopology.label.feature.node.kubernetes.io/cpu-cpuid.*",
                                     "NodeTopology.label.resource.nvidia.com/computeDomain",
                                     "Quota.*.count"});

constexpr auto kRisks = std::to_array<std::string_view>({"GPU.*.driver",
                                                         "GPU.*.driver-loaded",
                                                         "GPU.*.cuda-version",
                                                         "GPU.*model",
                                                         "K8s.server.version",
                                                         "K8s.node.kernel-version",
                                                         "K8s.image.driver",
                                                         "K8s.policy.driver.version",
                                                         "K8s.policy.driver.*enabled",
                                                         "K8s.policy.mig.strategy",
                                                         "SystemD.*.ActiveState",
                                                         "SystemD.*.LimitMEMLOCK",
                                                         "NodeTopology.label.nvidia.com/cuda.*.full",
                                                         "NodeTopology.label.nvidia.com/gpu.product",
                                                         "NodeTopology.label.nvidia.com/gpu.count",
                                                         "NodeTopology.label.nvidia.com/gpu.clique",
                                                         "NodeTopology.label.nvidia.com/mig.config",
                                                         "NodeTopology.label.*/nvsentinel-state",
                                                         "Node.status.gpus",
                                                         "Node.status.faultyGpus"});

// In these, a key that comes or goes is a change. In the others it mostly comes with a newer kernel, systemd
// or collector.
constexpr auto kSets = std::to_array<std::string_view>(
    {"OS.grub.*", "OS.kmod.nvidia*", "OS.kmod.nv_peer_mem", "OS.kmod.gdrdrv", "OS.kmod.ib_*",
     "OS.kmod.mlx5_*", "OS.kmod.efa", "OS.kmod.rdma_*", "OS.kmod.nouveau", "K8s.policy.*", "NodeTopology.*",
     "NetworkTopology.*", "Node.*", "Quota.*"});

Area AreaOf(std::string_view path) {
  constexpr auto kAreas =
      std::to_array<std::pair<std::string_view, Area>>({{"GPU.*", Area::kGpu},
                                                        {"NodeTopology.label.nvidia.com/*", Area::kGpu},
                                                        {"Node.status.*pu*", Area::kGpu},
                                                        {"Node*", Area::kNodes},
                                                        {"K8s.image.*", Area::kSoftware},
                                                        {"K8s.policy.*", Area::kSoftware},
                                                        {"K8s.*", Area::kKubernetes},
                                                        {"Quota.*", Area::kQuotas},
                                                        {"NetworkTopology.*", Area::kNetwork},
                                                        {"OS.*", Area::kSystem},
                                                        {"SystemD.*", Area::kServices}});
  const auto* found =
      std::ranges::find_if(kAreas, [&](const auto& area) { return Matches(path, area.first); });
  return found != kAreas.end() ? found->second : Area::kOther;
}

// systemd lists units in no fixed order, and follows a command's arguments with the times of its last run.
std::string Steady(std::string_view path, const std::string& value) {
  if (!value.starts_with('[') || !value.ends_with(']')) return value;
  if (!Contains(path, ".Exec")) {
    std::vector<std::string_view> words = Split(std::string_view(value).substr(1, value.size() - 2), ' ');
    std::ranges::sort(words);
    return Contains(path, ".Environment") ? value : Join({words.begin(), words.end()}, " ");
  }
  std::string steady;
  int depth = 0;
  for (const char c : value) {
    depth += (c == '[' ? 1 : 0) - (c == ']' ? 1 : 0);
    if (depth != 2 || !IsDigit(c)) steady += c;
  }
  return steady;
}

bool WasRecorded(const Snapshot& snapshot, std::string_view section) {
  if (section == kLabelSection) return !snapshot.labels.empty();
  if (section == kTaintSection)
    return !snapshot.taints.empty() || snapshot.Text("NodeTopology.summary.taint-count") == "0";
  const Entries* entries = snapshot.Section(section);
  const bool smi_failed = section == "GPU.smi" && entries != nullptr && entries->size() == 1 &&
                          snapshot.Text("GPU.smi.gpu-count") == "0";
  return entries != nullptr && !smi_failed;
}

// Of a cluster's own objects only the key images and the main settings are kept.
bool CouldHaveKept(const Snapshot& snapshot, std::string_view path) {
  if (!snapshot.is_from_objects || !path.starts_with("K8s.") || !snapshot.Text(path).empty()) return true;
  if (ConsumePrefix(path, "K8s.image.")) return FindStackComponent(path) != nullptr;
  return path.starts_with("K8s.policy.") && IsMainPolicySetting(path.substr(path.rfind('.') + 1));
}

// A component has several images, and may change their names. It is the same if each side has it at one tag.
bool IsOfChangedComponent(std::string_view path, const std::vector<const Snapshot*>& snapshots) {
  const StackComponent* component = ConsumePrefix(path, "K8s.image.") ? FindStackComponent(path) : nullptr;
  if (component == nullptr) return false;
  std::set<std::set<std::string_view>> sides;
  for (const Snapshot* snapshot : snapshots) {
    const Entries* images = snapshot->Section("K8s.image");
    if (images == nullptr) continue;
    std::set<std::string_view> tags;
    for (const auto& [image, tag] : *images) {
      const StackComponent* other = FindStackComponent(image);
      if (other != nullptr && other->name == component->name) tags.insert(tag);
    }
    sides.insert(std::move(tags));
  }
  return sides.size() > 1;
}

Excuse ExcuseFor(const Difference& difference, std::string_view section,
                 const std::vector<const Snapshot*>& snapshots) {
  const std::string& path = difference.path;
  const bool is_of_unit = section.starts_with("SystemD");
  std::set<std::optional<std::string>> recorded;
  bool unit_is_absent = is_of_unit;
  size_t sides = 0;
  for (size_t i = 0; i < snapshots.size(); ++i) {
    if (!WasRecorded(*snapshots[i], section) || !CouldHaveKept(*snapshots[i], path)) continue;
    const std::optional<std::string>& value = difference.values[i];
    recorded.insert(value && is_of_unit ? Steady(path, *value) : value);
    unit_is_absent &= snapshots[i]->Text(fmt::format("{}.LoadState", section)) == "not-found";
    ++sides;
  }
  const bool is_alike = recorded.size() < 2 && (difference.nodes.empty() || sides < snapshots.size());
  if (is_alike && sides < snapshots.size()) return Excuse::kUnrecorded;
  if (is_alike || (MatchesAny(path, kCounters) && difference.How() == Shift::kChanged))
    return Excuse::kCounter;
  const bool only_comes_or_goes = recorded.size() == 2 && recorded.contains(std::nullopt);
  const bool is_key_image = IsOfChangedComponent(path, snapshots);
  const bool is_incidental = unit_is_absent || MatchesAny(path, kIncidentals) ||
                             MatchesAny(path, kCounters) ||
                             (only_comes_or_goes && !is_key_image && !MatchesAny(path, kSets));
  return is_incidental ? Excuse::kIncidental : Excuse::kNone;
}

// On one machine, as opposed to between two.
bool IsLoss(const Difference& difference, const std::vector<const Snapshot*>& snapshots) {
  const std::string& node = snapshots.front()->source_node;
  const std::string first = difference.values.front().value_or("");
  const std::string last = difference.values.back().value_or("");
  if (node.empty() || snapshots.back()->source_node != node || last.empty()) return false;
  if (Matches(difference.path, "GPU.*.gpu-count")) return ParseInteger(last) < ParseInteger(first);
  return Matches(difference.path, "SystemD.*.ActiveState") && first == "active" && last == "failed";
}

}  // namespace

void Weigh(Difference& difference, std::string_view section, const std::vector<const Snapshot*>& snapshots) {
  difference.area = AreaOf(difference.path);
  difference.excuse = ExcuseFor(difference, section, snapshots);
  if (difference.excuse != Excuse::kNone) return;
  difference.severity = MatchesAny(difference.path, kRisks) ? Severity::kRisk : Severity::kWatch;
  if (IsLoss(difference, snapshots)) difference.severity = Severity::kCritical;
}

}  // namespace gpuplan::aicr
