#include "analysis/status/concerns.h"

#include <set>

#include "analysis/assess/assessment.h"
#include "analysis/assess/from_cluster.h"
#include "analysis/waste/holdings.h"
#include "base/text.h"

namespace gpuplan::status {
namespace {

// Empty unless all the GPUs of these nodes have one price.
std::optional<double> PriceOnNodes(const std::vector<std::string>& nodes, const ClusterView& view,
                                   const PriceList& prices) {
  std::set<std::optional<double>> all;
  for (const Gpu& gpu : view.cluster.gpus) {
    if (Has(nodes, gpu.node)) all.insert(MonthlyPrice(gpu, view, prices));
  }
  return all.size() == 1 ? *all.begin() : std::nullopt;
}

// With no node, anywhere in the cluster.
bool IsPriceAssumed(const std::string& node, const ClusterView& view, const PriceList& prices) {
  return std::ranges::any_of(view.cluster.gpus, [&](const Gpu& gpu) {
    if (!node.empty() && gpu.node != node) return false;
    const Node* object = FindObject(view.inputs.objects.nodes, "", gpu.node);
    const Price* price =
        prices.Find(view.cluster.name, gpu.model, object != nullptr ? object->meta.labels : Labels());
    return price != nullptr && price->assumed;
  });
}

// Of those that no one holds and that have no fault of their own.
std::optional<double> CostOfUnavailable(const std::string& node, const ClusterView& view,
                                        const PriceList& prices) {
  std::optional<double> sum;
  for (const Gpu& gpu : std::ranges::equal_range(view.cluster.gpus, node, NaturalLess, &Gpu::node)) {
    if (gpu.state != State::kUnavailable) continue;
    const std::optional<double> price = MonthlyPrice(gpu, view, prices);
    if (!price) return std::nullopt;
    sum = sum.value_or(0) + *price;
  }
  return sum;
}

std::optional<double> CostOfHang(const About& about, const std::vector<Incident>& incidents,
                                 const ClusterView& view, const PriceList& prices) {
  const auto incident = std::ranges::find_if(incidents, [&](const Incident& each) {
    return each.cluster == about.cluster && each.ns == about.ns && each.workload == about.workload &&
           (!about.workload.empty() || Has(each.nodes, about.node));
  });
  const std::optional<double> price =
      incident != incidents.end() ? PriceOnNodes(incident->nodes, view, prices) : std::nullopt;
  return price ? std::optional(*price * static_cast<double>(incident->hung_gpus)) : std::nullopt;
}

}  // namespace

bool TakesNodeOut(const Finding& finding) {
  return !finding.about.node.empty() &&
         Has(std::array{"node-cordoned", "node-not-ready", "node-rejects-pods"}, finding.rule);
}

std::vector<Finding> WithLostGpusPriced(std::vector<Finding> findings, const std::vector<Incident>& incidents,
                                        const std::vector<ClusterView>& clusters, const PriceList& prices,
                                        Notes& notes) {
  for (const ClusterView& view : clusters) {
    NameMap<std::optional<double>> of_faulty;
    for (const Gpu& gpu : view.cluster.gpus) {
      if (gpu.fault) of_faulty[SubjectOf(view.cluster, gpu)] = MonthlyPrice(gpu, view, prices);
    }
    const auto cost_of = [&](const Finding& finding) {
      if (finding.rule == "suspected-hang") return CostOfHang(finding.about, incidents, view, prices);
      return TakesNodeOut(finding) ? CostOfUnavailable(finding.about.node, view, prices)
                                   : of_faulty[finding.subject];
    };
    for (Finding& finding : findings) {
      const std::optional<double> cost =
          finding.about.cluster == view.cluster.name ? cost_of(finding) : std::nullopt;
      if (!cost) continue;
      finding.cost_per_month = Money{*cost, prices.currency};
      finding.sequels.push_back({"status.fault-cost", {{"money", *finding.cost_per_month}}});
      if (IsPriceAssumed(finding.about.node, view, prices)) {
        notes.Assume("note.prices-assumed", {{"date", kAssumedPricesDate}});
      }
    }
  }
  return findings;
}

std::vector<Finding> QueueFindings(const QuotaReport& report) {
  std::vector<Finding> findings = report.findings;
  std::set<std::string> reported;
  for (const Finding& finding : findings) {
    if (finding.rule == "starvation" || finding.rule == "job-never-starts" ||
        finding.rule == "gang-partial") {
      reported.insert(
          fmt::format("{}/{}/{}", finding.about.cluster, finding.about.ns, finding.about.workload));
    }
  }
  for (const WaitingJob& job : report.waiting) {
    const std::string subject = job.cluster + "/" + job.name.Text();
    if (!job.IsNoticeable() || reported.contains(subject)) continue;
    const GpuCount size = job.standing.size;
    findings.push_back({.rule = "long-wait",
                        .severity = Severity::kWatch,
                        .subject = subject,
                        .arguments = {{"subject", subject},
                                      {"time", job.standing.waited.value_or(Duration())},
                                      {"count", size.gpus > 0 ? size.gpus : size.slices},
                                      {"units", Term{size.gpus > 0 ? "explain.gpus" : "simulate.slices"}},
                                      {"why", job.standing.summary}},
                        .about = {.cluster = job.cluster, .ns = job.name.ns, .workload = job.name.workload}});
  }
  return findings;
}

std::vector<Finding> SetupFindings(const ClusterView& view, std::optional<Time> clock, Notes& notes) {
  const ClusterInputs& inputs = view.inputs;
  std::vector<Finding> findings;
  for (const auto& snapshot : inputs.snapshots) Append(findings, aicr::Assess(*snapshot, notes).flags);
  if (inputs.snapshots.empty()) {
    findings = aicr::Assess(aicr::SnapshotOfCluster(inputs, view.cluster, clock), notes).flags;
  }
  for (Finding& finding : findings) {
    finding.about.cluster = inputs.name;
    if (FindObject(inputs.objects.nodes, "", finding.subject) != nullptr) {
      finding.about.node = finding.subject;
    }
  }
  return findings;
}

std::vector<Message> ActionsFor(const Finding& finding, const serving::Report& report) {
  const About& about = finding.about;
  std::vector<Message> actions;
  if (finding.severity < Severity::kRisk) return actions;
  for (const serving::TriedAction& action : report.advice.actions) {
    if (action.is_recommended && action.cluster == about.cluster && action.move.pool == about.pool) {
      actions.push_back(action.description);
    }
  }
  // The linear method's are alternatives, the best first.
  const auto best = std::ranges::find_if(report.forecast.actions, [&](const Action& action) {
    const PoolCensus& census = report.forecast.pools[action.pool].census;
    return census.cluster == about.cluster && census.pool.name == about.pool;
  });
  if (best != report.forecast.actions.end()) actions.push_back(best->description);
  return actions;
}

}  // namespace gpuplan::status
