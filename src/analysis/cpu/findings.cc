#include "analysis/cpu/cluster_use.h"
#include "analysis/cpu/report.h"
#include "base/collections.h"

namespace gpuplan::cpu {
namespace {

constexpr double kStarvedBelow = 0.7;
constexpr double kFeedingShare = 0.25;

Term TermIf(bool condition, const char* id) { return {condition ? id : "word.nothing"}; }

std::string SubjectOf(const Consumer& consumer) {
  std::vector<std::string> parts = {consumer.cluster, consumer.ns, consumer.name};
  std::erase(parts, "");
  return Join(parts, "/");
}

Finding OfConsumer(const Consumer& consumer, Finding finding, std::optional<double> per_year = std::nullopt,
                   const std::string& currency = "") {
  constexpr double kMonthsPerYear = 12;
  finding.about = {.cluster = consumer.cluster, .ns = consumer.ns, .workload = consumer.name};
  if (per_year) finding.cost_per_month = Money{*per_year / kMonthsPerYear, currency};
  return finding;
}

Message SiteMessage(const Report& report, const Issue& issue) {
  const Site* site = report.SiteOf(issue);
  if (site == nullptr) return {"cpu.site-unknown"};
  const char* id = issue.grounds == Grounds::kAllocates ? "cpu.site-feeds" : "cpu.site";
  if (issue.grounds == Grounds::kBeside) {
    id = IsCompiled(report.verdict.runtime) ? "cpu.site-beside" : "cpu.site-inferred";
  }
  return {site == report.allocation_sites.data() ? "cpu.site-allocates" : id,
          {{"function", report.frames.Label(site->function)}, {"share", Ratio{site->share}}}};
}

std::optional<Finding> GpuFinding(const Report& report, const Consumer& consumer) {
  if (!consumer.gpus || consumer.gpus->utilization.value_or(1) >= kStarvedBelow) return std::nullopt;
  const Verdict verdict = &consumer == report.Chosen() ? report.verdict : Verdict();
  const bool is_feeding = verdict.feed_share >= kFeedingShare;
  // A thread that spins on the GPU looks saturated, and more cores would not help it.
  const bool is_waiting = verdict.pattern == Pattern::kGpuWait;
  const bool is_saturated = consumer.limits && consumer.limits->IsSaturated() && !is_waiting;
  if (!is_feeding && !is_saturated && !is_waiting) return std::nullopt;
  const std::optional<double> cost = consumer.gpus->IdleCostPerYear();
  Finding finding{is_waiting && !is_feeding ? "gpu-sync-bound" : "cpu-starves-gpu",
                  Severity::kRisk,
                  SubjectOf(consumer),
                  {{"gpus", consumer.gpus->gpus},
                   {"utilization", Ratio{consumer.gpus->utilization.value_or(0)}},
                   {"money", Money{cost.value_or(0), report.gpu_currency}},
                   {"cost", TermIf(cost.has_value(), "cpu.gpu-idle-cost")},
                   {"waitShare", Ratio{is_waiting ? verdict.shares.at(Pattern::kGpuWait) : 0}},
                   {"feedShare", Ratio{verdict.feed_share}},
                   {"cause", TermOf("cpu-cause", verdict.feed)},
                   {"feed", TermIf(is_feeding, "cpu.feed")},
                   {"limits", consumer.limits ? LimitsMessage(*consumer.limits) : Message{"word.nothing"}},
                   {"remedy", is_feeding ? TermOf("cpu-fix", verdict.feed) : Term{"word.nothing"}},
                   {"raise", TermIf(is_saturated, "cpu.raise-limit")}}};
  return OfConsumer(consumer, std::move(finding), cost, report.gpu_currency);
}

}  // namespace

Finding FindingOf(const Report& report, const Issue& issue) {
  const std::optional<double> money = report.AtStake(issue);
  const std::string_view tools = ToolsFor(issue.cause, report.verdict.runtime);
  const bool has_evidence = issue.evidence && !(issue.site && issue.site->function == issue.evidence);
  Finding finding{"cpu-hot-spot",
                  issue.is_top ? Severity::kRisk : Severity::kWatch,
                  SubjectOf(*report.Chosen()),
                  {{"cause", TermOf("cpu-cause", issue.cause)},
                   {"share", Ratio{issue.share}},
                   {"money", Money{money.value_or(0), report.rate.currency}},
                   {"cost", TermIf(money.has_value(), "cpu.at-stake")},
                   {"site", SiteMessage(report, issue)},
                   {"frame", issue.evidence ? report.frames.Label(*issue.evidence) : ""},
                   {"frameShare", Ratio{issue.evidence_share}},
                   {"seen", TermIf(has_evidence, "cpu.seen-in")},
                   {"remedy", TermOf("cpu-fix", issue.cause)},
                   {"tools", tools},
                   {"hint", TermIf(!tools.empty(), "cpu.tools")}}};
  return OfConsumer(*report.Chosen(), std::move(finding), money, report.rate.currency);
}

std::vector<Finding> Findings(const Report& report) {
  std::vector<Finding> findings;
  findings.reserve(report.verdict.issues.size());
  for (const Issue& issue : report.verdict.issues) findings.push_back(FindingOf(report, issue));
  for (const Consumer& consumer : report.consumers) {
    if (!consumer.is_actionable) continue;
    if (std::optional<Finding> finding = GpuFinding(report, consumer)) {
      findings.push_back(*std::move(finding));
    } else if (consumer.limits && consumer.limits->IsThrottled()) {
      findings.push_back(OfConsumer(consumer, {"cpu-throttled",
                                               Severity::kWatch,
                                               SubjectOf(consumer),
                                               {{"limits", LimitsMessage(*consumer.limits)}}}));
    }
  }
  std::ranges::stable_sort(findings, std::greater(), &Finding::severity);
  return findings;
}

}  // namespace gpuplan::cpu
