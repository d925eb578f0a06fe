#include "analysis/waste/findings.h"

#include <algorithm>
#include <set>

#include "base/numbers.h"
#include "base/text.h"

namespace gpuplan {
namespace {

constexpr std::chrono::hours kLongIdle{24};
constexpr double kMuchStranded = 0.05;

Finding HolderFinding(std::string_view rule, Severity severity, const std::string& cluster, const auto& whose,
                      const std::string& ns) {
  return {.rule = rule,
          .severity = severity,
          .subject = fmt::format("{}/{}/{}", cluster, ns, whose.workload),
          .arguments = {{"team", whose.team},
                        {"contact", whose.contact},
                        {"ask", Term{whose.contact.empty() ? "waste.ask-team" : "waste.ask-contact"}}},
          .team = whose.team,
          .contact = whose.contact,
          .about = {.cluster = cluster, .ns = ns, .workload = whose.workload}};
}

void AddCost(std::optional<double> per_month, const Settings& settings, Finding& finding) {
  const Money money{per_month.value_or(0), settings.prices.currency};
  if (per_month) finding.cost_per_month = money;
  Append(finding.arguments,
         {{"money", money}, {"cost", Term{per_month ? "waste.cost" : "waste.cost-unknown"}}});
}

std::vector<std::string> DeviceNames(const IdleHolder& holder) {
  std::vector<std::string> names;
  for (const HeldDevice& held : holder.devices) {
    const std::string name = fmt::format("{}/gpu{}", held.gpu->node, held.gpu->index.value_or(0));
    if (!Has(names, name)) names.push_back(name);
  }
  return names;
}

std::string_view RemedyFor(const IdleHolder& holder) {
  if (std::ssize(holder.pods) < holder.pods_in_workload) return "waste.fix-some-pods";
  return holder.min_replicas ? "waste.fix-autoscaler" : "waste.fix-stop";
}

Finding IdleFinding(const IdleHolder& holder, const WasteRequest& request) {
  std::string_view rule = holder.verdict == Verdict::kIdle ? "idle-holder" : "unused-gpus";
  if (holder.verdict == Verdict::kContradicted) rule = "idle-unconfirmed";
  const bool is_urgent =
      holder.verdict == Verdict::kIdle && (holder.waiting_pods > 0 || holder.idle_for >= kLongIdle);
  Finding finding =
      HolderFinding(rule, is_urgent ? Severity::kRisk : Severity::kWatch, holder.cluster, holder, holder.ns);
  AddCost(holder.cost_per_month, request.settings, finding);
  // Its GPUs may be working after all.
  if (holder.verdict == Verdict::kContradicted) finding.cost_per_month.reset();
  Append(finding.arguments,
         {{"gpus", holder.gpus},
          {"held", holder.held_gpus},
          {"idle", holder.idle_for},
          {"for", Term{holder.or_longer ? "waste.for-at-least" : "waste.for"}},
          {"since", request.clock - holder.idle_for},
          {"idleBelow", Ratio{request.settings.thresholds.idle_below}},
          {"metrics", Join(holder.metrics, ", ")},
          {"confirmed", Term{holder.metrics.size() > 1 ? "waste.confirmed" : "waste.unconfirmed"}},
          {"watts", holder.watts.value_or(0)},
          {"devices", JoinSome(DeviceNames(holder))},
          {"pods", JoinSome(holder.pods)},
          {"count", holder.pods.size()},
          {"all", holder.pods_in_workload},
          {"waitingPods", holder.waiting_pods},
          {"waiting", Term{holder.waiting_pods > 0 ? "waste.waiting" : "word.nothing"}},
          {"until", holder.keep_until.value_or(Time())},
          {"expired", Term{holder.keep_until ? "waste.keep-expired" : "word.nothing"}},
          {"remedy", Term{std::string(RemedyFor(holder))}}});
  return finding;
}

Finding CpuBoundFinding(const IdleHolder& holder, const Message& saturation) {
  Finding finding = HolderFinding("idle-cpu-bound", Severity::kWatch, holder.cluster, holder, holder.ns);
  const std::string name = holder.workload.substr(holder.workload.find('/') + 1);
  Append(finding.arguments,
         {{"limits", saturation},
          {"flags", fmt::format("-n {} --workload {}", ShellQuote(holder.ns), ShellQuote(name))}});
  return finding;
}

Finding OversizedFinding(const Oversized& each, const Settings& settings) {
  const Holding& pod = each.FirstPod();
  const Fit& fit = each.fits.front();
  Finding finding = HolderFinding("oversized-holder", Severity::kWatch, each.cluster, pod, pod.pod.ns);
  AddCost(fit.saving_per_month, settings, finding);
  Append(finding.arguments, {{"fit", TermOf("fit", fit.kind)},
                             {"count", fit.devices},
                             {"model", fit.model},
                             {"profile", fit.profile},
                             {"measured", each.usage.span.Length()},
                             {"memory", each.usage.peak_memory_mib / 1024},
                             {"activity", Ratio{each.usage.peak_activity}},
                             {"memoryAfter", Ratio{fit.memory_ratio}},
                             {"activityAfter", Ratio{fit.activity}}});
  return finding;
}

}  // namespace

std::vector<Finding> WasteFindings(const Waste& waste) {
  std::vector<Finding> findings;
  for (const IdleHolder& holder : waste.holders) {
    if (holder.verdict != Verdict::kStandby && holder.verdict != Verdict::kKept) {
      findings.push_back(IdleFinding(holder, waste.request));
      if (holder.cpu_saturation) findings.push_back(CpuBoundFinding(holder, *holder.cpu_saturation));
    }
  }
  for (const Oversized& each : waste.oversized) {
    findings.push_back(OversizedFinding(each, waste.request.settings));
  }
  for (const Coverage& cluster : waste.coverage) {
    const double share = ShareOf(cluster.hours[Use::kStranded], cluster.hours.Total()).value_or(0);
    if (share < kMuchStranded || !waste.request.filter.PassesHolder("", "")) continue;
    findings.push_back({.rule = "stranded-gpus",
                        .severity = Severity::kWatch,
                        .subject = cluster.cluster,
                        .arguments = {{"share", Ratio{share}}, {"hours", cluster.hours[Use::kStranded]}},
                        .team = waste.request.settings.platform_team,
                        .about = {cluster.cluster}});
    if (const std::string* contact = FindOrNull(waste.request.settings.contacts, findings.back().team)) {
      findings.back().contact = *contact;
    }
  }
  return findings;
}

std::vector<Finding> AnnotationFindings(const std::string& cluster, const std::vector<Holding>& holdings,
                                        const GpuFilter& filter) {
  std::vector<Finding> findings;
  std::set<std::pair<std::string, std::string>> reported;
  for (const Holding& holding : holdings) {
    if (holding.keep.invalid.empty() || !filter.PassesHolder(holding.pod.ns, holding.team) ||
        !reported.insert(holding.Group()).second) {
      continue;
    }
    findings.push_back(HolderFinding("keep-invalid", Severity::kWatch, cluster, holding, holding.pod.ns));
    findings.back().arguments.emplace_back("value", holding.keep.invalid);
  }
  return findings;
}

}  // namespace gpuplan
