// The rules about the node on which a snapshot was taken. docs/assess.md gives each one's condition.

#include <algorithm>
#include <limits>

#include "analysis/assess/assessment.h"
#include "base/text.h"

namespace gpuplan::aicr {
namespace {

class NodeRules {
 public:
  NodeRules(const Snapshot& snapshot, const Identity& identity, const NodeInventory& inventory)
      : snapshot_(snapshot), identity_(identity), row_(inventory.Find(snapshot.source_node)) {}

  std::vector<Finding> Apply() && {
    for (const char* unit : {"kubelet", "containerd", "docker"}) CheckUnit(unit);
    CheckRuntime();
    CheckGpus();
    // The tuning is for GPU work.
    if (ParseInteger(identity_.gpus_on_node.Text()) > 0 || !snapshot_.Text("GPU.smi.gpu.model").empty()) {
      CheckHugePages();
      CheckSysctls();
    }
    return std::move(flags_);
  }

 private:
  void Flag(std::string_view rule, Severity severity, const std::string& path, Arguments arguments = {}) {
    const std::string node = snapshot_.source_node.empty() ? snapshot_.name : snapshot_.source_node;
    Append(arguments, {{"node", node}, {"path", path}, {"value", snapshot_.Text(path)}});
    flags_.push_back({rule, severity, node, std::move(arguments)});
  }

  static std::string PropertyPath(std::string_view unit, std::string_view name) {
    return fmt::format("SystemD.{}.service.{}", unit, name);
  }
  [[nodiscard]] std::string_view Property(std::string_view unit, std::string_view name) const {
    return snapshot_.Text(PropertyPath(unit, name));
  }
  [[nodiscard]] bool RunsOn(std::string_view unit) const {
    return identity_.runtime.Text().starts_with(unit);
  }
  [[nodiscard]] bool HasLabel(std::string_view feature) const {
    return snapshot_.LabelOf(snapshot_.source_node, fmt::format("feature.node.kubernetes.io/{}", feature)) ==
           "true";
  }

  // Snaps and distributions such as RKE2 run these under other names, and leave the usual unit absent or off.
  void CheckUnit(std::string_view unit) {
    const std::string_view state = Property(unit, "ActiveState");
    if (Property(unit, "LoadState") != "loaded" || Has(std::array{"", "active", "reloading"}, state)) return;
    const bool is_needed =
        unit == "kubelet" || RunsOn(unit) || (unit == "containerd" && !identity_.runtime.IsKnown());
    if (state == "inactive" && (!is_needed || Property(unit, "UnitFileState") == "disabled")) return;
    Flag("unit-down", is_needed ? Severity::kCritical : Severity::kWatch, PropertyPath(unit, "ActiveState"),
         {{"unit", unit}});
  }

  // Containers inherit the runtime's limits, not the kubelet's.
  void CheckRuntime() {
    constexpr double kLittleLockedMemory = 1 << 30;
    constexpr int64_t kFewFiles = 65536;
    const char* unit = RunsOn("docker") ? "docker" : "containerd";
    if ((identity_.runtime.IsKnown() && !RunsOn(unit)) || Property(unit, "LoadState") == "not-found" ||
        Property(unit, "ActiveState") != "active") {
      return;
    }
    const bool has_rdma = HasLabel("rdma.available") || HasLabel("rdma.capable") ||
                          IsFound(KeysIn(snapshot_, "OS.kmod", {"efa", "mlx5_ib"})) ||
                          snapshot_.Text("K8s.policy.driver.rdma.enabled") == "true";
    const std::string_view memlock = Property(unit, "LimitMEMLOCK");
    if (const std::optional<double> bytes = ParseNumber(memlock); has_rdma && bytes && memlock != kNoLimit) {
      Flag("memlock-low", *bytes < kLittleLockedMemory ? Severity::kRisk : Severity::kWatch,
           PropertyPath(unit, "LimitMEMLOCK"), {{"unit", unit}, {"mib", *bytes / (1 << 20)}});
    }
    const auto flag_setting = [&](const char* name, const char* wanted) {
      Flag("runtime-unit-unsafe", Severity::kWatch, PropertyPath(unit, name),
           {{"unit", unit}, {"setting", name}, {"wanted", wanted}});
    };
    if (!Has(std::array{"", "process"}, Property(unit, "KillMode"))) flag_setting("KillMode", "process");
    if (Property(unit, "Delegate") == "false") flag_setting("Delegate", "yes");
    if (ParseInteger(Property(unit, "LimitNOFILE")).value_or(kFewFiles) < kFewFiles)
      flag_setting("LimitNOFILE", "1048576");
  }

  void CheckGpus() {
    const std::optional<int64_t> seen = ParseInteger(snapshot_.Text("GPU.smi.gpu-count"));
    const std::optional<int64_t> on_bus = ParseInteger(snapshot_.Text("GPU.hardware.gpu-count"));
    const std::optional<int64_t> labelled = row_ != nullptr ? row_->gpus : std::nullopt;
    if (const auto expected = std::max(on_bus, labelled); seen > 0 && seen < expected) {
      Flag("gpus-missing", Severity::kCritical, "GPU.smi.gpu-count",
           {{"expected", expected.value_or(0)},
            {"other", expected == on_bus ? "GPU.hardware.gpu-count" : LabelPath(kCountLabel)}});
    }
    if (snapshot_.Text("GPU.hardware.gpu-present") == "true" &&
        snapshot_.Text("GPU.hardware.driver-loaded") == "false") {
      Flag("driver-not-loaded", Severity::kRisk, "GPU.hardware.driver-loaded");
    }
    if (snapshot_.Text("GPU.smi.gpu.persistence-mode") == "Disabled") {
      Flag("persistence-off", Severity::kWatch, "GPU.smi.gpu.persistence-mode");
    }
  }

  // The sysctl counts only pages of the default size. The boot line may reserve others.
  void CheckHugePages() {
    const char* path = "OS.sysctl./proc/sys/vm/nr_hugepages";
    const std::string_view at_boot = snapshot_.Text("OS.grub.hugepages");
    if (snapshot_.Text(path) != "0" || (!at_boot.empty() && at_boot != "0")) return;
    const bool saw_boot_line = snapshot_.Section("OS.grub") != nullptr;
    Flag("no-hugepages", saw_boot_line ? Severity::kWatch : Severity::kNormal, path,
         {{"boot", Term{saw_boot_line ? "assess.none-at-boot" : "assess.boot-unknown"}}});
  }

  void CheckSysctls() {
    constexpr int64_t kMillion = 1'000'000;
    struct Tuning {
      const char* name;
      int64_t least;
      int64_t most;
      const char* wanted;
    };
    constexpr int64_t kAny = std::numeric_limits<int64_t>::max();
    constexpr auto kTunings =
        std::to_array<Tuning>({{"vm/overcommit_memory", 1, 1, "1"},
                               {"fs/file-max", kMillion + 1, kAny, "9223372036854775807"},
                               {"kernel/threads-max", kMillion + 1, kAny, "4194304"},
                               {"vm/min_free_kbytes", kMillion + 1, kAny, "1048576"},
                               {"vm/swappiness", 0, 10, "10"}});
    std::vector<std::string> found;
    std::vector<std::string> wanted;
    Severity severity = Severity::kNormal;
    for (const Tuning& tuning : kTunings) {
      const std::string name = ReplaceAll(tuning.name, "/", ".");
      const auto value = ParseInteger(snapshot_.Text(fmt::format("OS.sysctl./proc/sys/{}", tuning.name)));
      if (!value || (*value >= tuning.least && *value <= tuning.most)) continue;
      if (name == "vm.swappiness" && !HasLabel("memory-swap")) continue;
      // Sound machines have the kernel's defaults for these two, which follow the size of memory.
      if (name != "vm.min_free_kbytes" && name != "kernel.threads-max") severity = Severity::kWatch;
      found.push_back(fmt::format("{}={}", name, *value));
      wanted.push_back(fmt::format("{}={}", name, tuning.wanted));
    }
    if (found.empty()) return;
    Flag("sysctl-untuned", severity, "OS.sysctl",
         {{"count", found.size()}, {"found", Join(found, ", ")}, {"wanted", Join(wanted, ", ")}});
  }

  const Snapshot& snapshot_;
  const Identity& identity_;
  const NodeRow* row_;
  std::vector<Finding> flags_;
};

}  // namespace

std::vector<Finding> SourceNodeFlags(const Snapshot& snapshot, const Identity& identity,
                                     const NodeInventory& inventory) {
  return NodeRules(snapshot, identity, inventory).Apply();
}

}  // namespace gpuplan::aicr
