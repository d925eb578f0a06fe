// The rules about the whole cluster. docs/assess.md gives each one's condition.

#include <algorithm>
#include <set>

#include "analysis/assess/assessment.h"
#include "base/text.h"

namespace gpuplan::aicr {
namespace {

using Flags = std::vector<Finding>;
using Names = std::vector<std::string>;

struct Survey {
  const Snapshot& snapshot;
  const NodeInventory& inventory;
};

// One finding for all the nodes that have such a value.
void FlagMarks(std::string_view rule, Severity severity, const std::vector<Mark>& marks,
               const std::string& path, bool (*applies)(std::string_view value), Flags& flags) {
  Names nodes;
  Names values;
  int64_t count = 0;
  for (const Mark& mark : marks) {
    if (!applies(mark.value)) continue;
    Append(nodes, mark.nodes);
    values.push_back(mark.value);
    count += mark.Count();
  }
  if (count == 0) return;
  std::ranges::sort(nodes, NaturalLess);
  std::string subject =
      Join({nodes.begin(), nodes.begin() + std::min<ptrdiff_t>(std::ssize(nodes), 3)}, ", ");
  if (count > 3 || count > std::ssize(nodes)) {
    subject += fmt::format(", +{}", count - std::min<int64_t>(std::ssize(nodes), 3));
  }
  flags.push_back({rule,
                   severity,
                   subject,
                   {{"count", count}, {"nodes", subject}, {"value", JoinSome(values)}, {"path", path}}});
}

void FlagLabel(const Survey& survey, std::string_view rule, Severity severity, std::string_view label,
               bool (*applies)(std::string_view value), Flags& flags) {
  FlagMarks(rule, severity, MarksOf(survey.snapshot.labels, label), LabelPath(label), applies, flags);
}

void FlagNodeStates(const Survey& survey, Flags& flags) {
  FlagLabel(
      survey, "remediation-failed", Severity::kCritical, kHealthLabel,
      [](auto state) { return state == "remediation-failed"; }, flags);
  FlagLabel(
      survey, "node-quarantined", Severity::kRisk, kHealthLabel,
      [](auto state) {
        return NodeRow{.health = std::string(state)}.IsUnhealthy() && state != "remediation-failed";
      },
      flags);
  FlagLabel(
      survey, "driver-upgrade-failed", Severity::kRisk, "nvidia.com/gpu-driver-upgrade-state",
      [](auto state) { return state == "upgrade-failed"; }, flags);
  const auto flag_taint = [&](std::string_view rule, Severity severity, std::string_view key) {
    // A node has the taint once for each effect.
    const std::vector<Mark>& marks = MarksOf(survey.snapshot.taints, key);
    if (marks.empty()) return;
    FlagMarks(
        rule, severity, {std::ranges::max(marks, {}, &Mark::Count)}, fmt::format("{}.{}", kTaintSection, key),
        [](auto /*value*/) { return true; }, flags);
  };
  flag_taint("node-not-ready", Severity::kRisk, "node.kubernetes.io/not-ready");
  flag_taint("node-not-ready", Severity::kRisk, "node.kubernetes.io/unreachable");
  flag_taint("node-cordoned", Severity::kWatch, kCordonTaint);
}

void FlagMig(const Survey& survey, Flags& flags) {
  constexpr std::string_view kState = "nvidia.com/mig.config.state";
  FlagLabel(
      survey, "mig-failed", Severity::kRisk, kState, [](auto state) { return state == "failed"; }, flags);
  FlagLabel(
      survey, "mig-invalid", Severity::kRisk, kProductLabel,
      [](auto product) { return Contains(product, "-MIG-INVALID"); }, flags);
  FlagLabel(
      survey, "mig-pending", Severity::kWatch, kState,
      [](auto state) { return state == "pending" || state == "rebooting"; }, flags);
  const Seen strategy = FirstKnown({Tally(survey.snapshot, "nvidia.com/mig.strategy"),
                                    Reading(survey.snapshot, "K8s.policy.mig.strategy")});
  if (strategy.Text() != "none") return;
  FlagLabel(
      survey, "mig-not-offered", Severity::kRisk, "nvidia.com/mig.config",
      [](auto layout) { return !layout.empty() && layout != "all-disabled"; }, flags);
}

void FlagSkews(const std::vector<Skew>& skews, std::string_view rule, Severity severity,
               const std::string& path, Flags& flags) {
  for (const Skew& skew : skews) {
    flags.push_back({rule,
                     severity,
                     JoinSome(skew.odd_nodes),
                     {{"model", skew.model},
                      {"nodes", JoinSome(skew.odd_nodes)},
                      {"count", skew.odd_nodes.size()},
                      {"others", JoinSome(skew.others)},
                      {"usual", skew.usual},
                      {"rest", skew.usual_nodes},
                      {"path", path}}});
  }
}

void FlagVersions(const Survey& survey, Flags& flags) {
  const Snapshot& snapshot = survey.snapshot;
  const Seen& drivers = survey.inventory.drivers;
  FlagSkews(survey.inventory.driver_skews, "driver-skew", Severity::kRisk, drivers.path, flags);
  // Lists that were cut may not tell which model has which driver.
  if (survey.inventory.driver_skews.empty() && drivers.parts.size() > 1) {
    flags.push_back({"drivers-differ",
                     Severity::kWatch,
                     "driver",
                     {{"versions", drivers.Text()}, {"path", drivers.path}}});
  }
  const Seen kernels = FirstKnown({TallyOfFact(snapshot, "kernelVersion"), Tally(snapshot, kKernelLabel)});
  FlagSkews(survey.inventory.kernel_skews, "kernel-skew", Severity::kWatch, kernels.path, flags);

  // The policy may name only a branch, or a digest.
  const std::string wanted(snapshot.Text("K8s.policy.driver.version"));
  const Seen running = FirstKnown({drivers, Reading(snapshot, "GPU.smi.driver")});
  const auto is_wanted = [&](const Seen::Part& part) {
    return (part.text + ".").starts_with(wanted + ".") || wanted.starts_with(part.text + ".") ||
           wanted.starts_with(part.text + "-");
  };
  if (snapshot.Text("K8s.policy.driver.enabled") == "true" && !wanted.empty() && IsDigit(wanted.front()) &&
      running.IsKnown() && std::ranges::none_of(running.parts, is_wanted)) {
    flags.push_back({"driver-off-policy",
                     Severity::kWatch,
                     "driver",
                     {{"wanted", wanted}, {"running", running.Text()}, {"path", running.path}}});
  }
}

void FlagCliques(const Survey& survey, Flags& flags) {
  const std::vector<NodeRow>& rows = survey.inventory.rows;
  const std::string path = LabelPath(kCliqueLabel);
  NameMap<int64_t> largest;  // By model.
  const auto model_of = [&](const NodeGroup& group) { return rows[group.members.front()].model; };
  std::vector<const NodeGroup*> cliques;
  for (const NodeGroup& group : survey.inventory.groups) {
    if (group.by != Grouping::kClique || group.members.empty()) continue;
    cliques.push_back(&group);
    largest[model_of(group)] = std::max(largest[model_of(group)], group.nodes);
  }
  for (const NodeGroup* clique : cliques) {
    Names out;
    for (const size_t member : clique->members) {
      if (rows[member].IsOut()) out.push_back(rows[member].name);
    }
    const int64_t full = largest[model_of(*clique)];
    const Arguments arguments = {{"clique", clique->name}, {"size", clique->nodes}, {"count", out.size()},
                                 {"nodes", JoinSome(out)}, {"full", full},          {"path", path}};
    if (!out.empty() && clique->nodes > 1)
      flags.push_back({"clique-degraded", Severity::kRisk, clique->name, arguments});
    if (clique->nodes < full) flags.push_back({"clique-short", Severity::kWatch, clique->name, arguments});
  }
  if (!survey.snapshot.NamesAll(kCliqueLabel)) return;
  Names outside;
  for (const NodeRow& row : rows) {
    const int64_t* full = FindOrNull(largest, row.model);
    if (row.has_gpus && full != nullptr && *full > 1 && row.Place(Grouping::kClique).empty())
      outside.push_back(row.name);
  }
  if (outside.empty()) return;
  flags.push_back({"clique-missing",
                   Severity::kRisk,
                   JoinSome(outside),
                   {{"nodes", JoinSome(outside)}, {"count", outside.size()}, {"path", path}}});
}

void FlagSplitBlocks(const Survey& survey, Flags& flags) {
  for (const NodeGroup& block : survey.inventory.groups) {
    if (block.by != Grouping::kBlock) continue;
    std::set<std::string_view> cliques;
    for (const size_t member : block.members)
      cliques.insert(survey.inventory.rows[member].Place(Grouping::kClique));
    cliques.erase("");
    if (cliques.size() < 2) continue;
    flags.push_back({"clique-split",
                     Severity::kRisk,
                     block.name,
                     {{"block", block.name}, {"count", cliques.size()}, {"path", LabelPath(kCliqueLabel)}}});
  }
}

// ib_core is loaded on machines with no such device too.
std::string SignOfRdmaHardware(const Snapshot& snapshot) {
  for (const char* feature : {"rdma.capable", "rdma.available", "pci-15b3.present"}) {
    const std::string label = fmt::format("feature.node.kubernetes.io/{}", feature);
    if (Contains(Tally(snapshot, label).Text(), "true")) return LabelPath(label);
  }
  for (const char* path : {"NetworkTopology.capabilities.rdma", "OS.kmod.efa", "OS.kmod.mlx5_ib"}) {
    if (snapshot.Text(path) == "true") return path;
  }
  return "";
}

void FlagUnusedRdma(const Survey& survey, Flags& flags) {
  const Snapshot& snapshot = survey.snapshot;
  const std::string sign = SignOfRdmaHardware(snapshot);
  const Seen software = AnyFound({Software(snapshot, "rdma"), Software(snapshot, "sriov")});
  const bool is_alone = survey.inventory.gpu_nodes && survey.inventory.gpu_nodes < 2;
  if (sign.empty() || is_alone || !software.IsKnown() || IsFound(software) ||
      snapshot.Text("K8s.policy.driver.rdma.enabled") == "true" ||
      IsFound(LabelFamily(snapshot, "network.nvidia.com/operator.", "Network Operator"))) {
    return;
  }
  flags.push_back({"rdma-unused", Severity::kWatch, "RDMA", {{"path", sign}}});
}

}  // namespace

std::vector<Finding> ClusterFlags(const Snapshot& snapshot, const NodeInventory& inventory) {
  Flags flags;
  for (const auto rules :
       {FlagNodeStates, FlagVersions, FlagCliques, FlagSplitBlocks, FlagMig, FlagUnusedRdma}) {
    rules({snapshot, inventory}, flags);
  }
  return flags;
}

}  // namespace gpuplan::aicr
