// Four things to have in place before several teams share a cluster.

#include "analysis/quota/review.h"
#include "base/text.h"

namespace gpuplan {
namespace {

using CheckResult = std::pair<QuotaCheck::Status, Message>;
using enum QuotaCheck::Status;

CheckResult CheckTelemetry(const Review& review) {
  const ClusterView& view = review.scene.view;
  std::vector<std::string> unoffered;
  std::vector<std::string> silent;
  const auto add = [](std::vector<std::string>& nodes, const std::string& node) {
    if (nodes.empty() || nodes.back() != node) nodes.push_back(node);
  };
  bool has_readings = false;
  for (const Gpu& gpu : view.cluster.gpus) {
    if (gpu.fault || gpu.node_unavailable) continue;
    const std::vector<const Device*> devices = gpu.Devices();
    const auto is_offered = [&](const Device* each) {
      return !each->resource.empty() || !view.inputs.objects.slices.empty();
    };
    const auto is_measured = [](const Device* each) { return each->utilization.has_value(); };
    if (view.inputs.objects.Listed("Node") && std::ranges::none_of(devices, is_offered)) {
      add(unoffered, gpu.node);
    }
    if (!std::ranges::all_of(devices, is_measured)) add(silent, gpu.node);
    has_readings |= std::ranges::any_of(devices, is_measured);
  }
  for (const Node& node : view.inputs.objects.nodes) {
    if (node.meta.labels["nvidia.com/mig.config.state"] == "failed" && !Has(unoffered, node.meta.name)) {
      unoffered.push_back(node.meta.name);
    }
  }
  if (!unoffered.empty()) return {kFailed, {"checklist.not-offered", {{"names", JoinSome(unoffered)}}}};
  if (view.cluster.gpus.empty()) return {kUnknown, {"checklist.no-gpus"}};
  if (!has_readings && view.inputs.access.stores.empty()) return {kUnknown, {"checklist.no-store"}};
  if (!silent.empty()) return {kFailed, {"checklist.silent", {{"names", JoinSome(silent)}}}};
  if (!view.inputs.objects.Listed("Node")) return {kUnknown, {"checklist.no-nodes"}};
  return {kPassed, {"checklist.measured"}};
}

CheckResult CheckVolcanoSharing(const Review& review) {
  const std::vector<QueueRow>& rows = review.report.queues;
  if (review.scene.setup.volcano_configs.empty() || !review.twin.KnowsNodes()) {
    return {kUnknown, {"checklist.volcano-unread"}};
  }
  const auto can_burst = [](const QueueRow& row) {
    return row.IsVolcanoLeaf() && row.total.ceiling > row.total.nominal;
  };
  if (std::ranges::none_of(rows, can_burst)) return {kFailed, {"checklist.volcano-no-borrowing"}};
  if (const Finding* finding = review.Found("cannot-reclaim")) {
    return {kFailed, {"checklist.no-reclaim-by", {{"name", finding->subject}}}};
  }
  const auto is_safe = [](const QueueRow& row) {
    return row.IsVolcanoLeaf() && row.total.nominal > 0 && row.total.guarantee == row.total.nominal;
  };
  if (std::ranges::none_of(rows, is_safe)) return {kFailed, {"checklist.volcano-no-reclaim"}};
  return {kPassed, {"checklist.volcano-shared"}};
}

CheckResult CheckCohorts(const Review& review) {
  if (review.scene.setup.HasVolcano() && review.scene.setup.cluster_queues.empty())
    return CheckVolcanoSharing(review);
  if (!review.scene.live.Listed("ClusterQueue")) return {kUnknown, {"checklist.no-kueue-read"}};
  if (review.scene.setup.cluster_queues.empty()) return {kFailed, {"checklist.no-kueue"}};
  const auto can_burst = [](const QueueRow& row) {
    return row.kind == "ClusterQueue" && row.total.ceiling > row.total.nominal;
  };
  if (std::ranges::none_of(review.report.queues, can_burst)) return {kFailed, {"checklist.no-borrowing"}};
  if (const Finding* finding = review.Found("cannot-reclaim")) {
    return {kFailed, {"checklist.no-reclaim-by", {{"name", finding->subject}}}};
  }
  const auto is_safe = [&](const QueueRow& row) {
    return row.kind == "ClusterQueue" && !row.parent.empty() && row.total.nominal > 0 &&
           (row.total.guarantee == row.total.nominal ||
            review.twin.Kueue().Queues().at(row.name).spec.reclaim != kueue::Policy::kNever);
  };
  if (std::ranges::none_of(review.report.queues, is_safe)) return {kFailed, {"checklist.no-reclaim"}};
  return {kPassed, {"checklist.shared"}};
}

// Kueue admits by quota. It keeps gangs whole only as long as the nodes have what the quota promises.
CheckResult CheckGangs(const Review& review) {
  if (review.Found("gang-deadlock") != nullptr || review.Found("gang-partial", Severity::kRisk) != nullptr) {
    return {kFailed, {"checklist.partial"}};
  }
  std::vector<std::string> unguarded;
  bool has_pod_groups = false;
  for (const TwinJob& job : review.twin.Jobs()) {
    if (!job.is_gang || job.workload || std::ssize(job.pods) + job.Lacking() < 2 ||
        SizeOf(job, review.twin).size == GpuCount()) {
      continue;
    }
    const bool is_group = job.group || job.kind == "PodGroup";
    has_pod_groups |= is_group;
    if (!is_group) unguarded.push_back(NameOfJob(job).Text());
  }
  if (review.scene.setup.HasVolcano() &&
      !review.twin.Volcano().config.Asks(volcano::PluginName::kGang, volcano::Hook::kJobReady)) {
    return {kFailed, {"checklist.volcano-no-gang"}};
  }
  const bool sees_workloads =
      review.scene.live.Listed("Workload") || review.scene.setup.cluster_queues.empty();
  if (!unguarded.empty() && sees_workloads) {
    return {kFailed, {"checklist.unguarded", {{"names", JoinSome(unguarded)}}}};
  }
  if (!review.report.flavors.empty() && review.Found("quota-above-supply") != nullptr)
    return {kFailed, {"checklist.over-promised"}};
  if (review.Found("gang-partial") != nullptr) return {kUnknown, {"checklist.maybe-partial"}};
  if (!review.scene.live.Listed("Pod") || !review.twin.KnowsNodes() || !sees_workloads) {
    return {kUnknown, {"checklist.no-pods"}};
  }
  if (!review.report.flavors.empty()) return {kPassed, {"checklist.kueue-gangs"}};
  return has_pod_groups ? CheckResult{kPassed, {"checklist.pod-groups"}}
                        : CheckResult{kUnknown, {"checklist.no-gangs"}};
}

CheckResult CheckIdleAlerts(const Review& review) {
  const std::vector<KnownAlert>& rules = review.scene.live.alert_rules;
  const auto found = std::ranges::find_if(rules, &KnownAlert::finds_idle_gpus);
  if (found != rules.end()) return {kPassed, {"checklist.alert", {{"name", found->meta.name}}}};
  return rules.empty() ? CheckResult{kUnknown, {"checklist.no-rules"}}
                       : CheckResult{kFailed, {"checklist.no-alert"}};
}

}  // namespace

void RunChecklist(Review& review) {
  constexpr std::array kChecks = {CheckTelemetry, CheckCohorts, CheckGangs, CheckIdleAlerts};
  for (const QuotaCheck::Name name : AllOf<QuotaCheck::Name>()) {
    auto [status, detail] = kChecks.at(static_cast<size_t>(name))(review);
    review.report.checks.push_back({review.scene.view.inputs.name, name, status, std::move(detail)});
  }
}

}  // namespace gpuplan
