#include "commands/command.h"

#include <cmath>

#include "base/quantity.h"
#include "commands/common_parameters.h"
#include "commands/replay/inputs.h"
#include "commands/replay/views.h"

namespace gpuplan::replay {
namespace {

constexpr double kUsualGrowth = 0.3;
constexpr double kMostFill = 5;

Status CheckFlagsAgree(const Values& values) {
  for (const char* flag : {"quotas", "growth", "growth-for", "node-shape"}) {
    if (!values.Given("fill") || !values.Given(flag)) continue;
    return BadInput(fmt::format("--fill and --{} cannot be mixed", flag),
                    "A fill has no time and no queues. Leave one out.");
  }
  if (values.Given("seeds") && !values.Given("fill")) {
    return BadInput("--seeds has nothing to shuffle", "Add --fill 130%.");
  }
  if (values.Given("target-wait") && !values.Given("node-shape")) {
    return BadInput("--target-wait has no nodes to buy", "Add --node-shape, such as 8xH100.");
  }
  return Ok();
}

Result<std::vector<Policy>> PoliciesFrom(const Values& values) {
  using enum Policy;
  ASSIGN_OR_RETURN(const std::vector<Policy> given, values.AllNamed<Policy>("policy"));
  std::vector<Policy> policies;
  for (const Policy policy : given) {
    if (!Has(policies, policy)) policies.push_back(policy);
  }
  if (!policies.empty()) return policies;
  if (values.Given("fill")) {
    return std::vector{kRandom, kSpread, kDotProduct, kClustering, kPacking, kBestFit, kFgd};
  }
  if (values.Given("node-shape")) return std::vector{kBestFit};
  return values.All("quotas").size() > 1 ? std::vector{kSpread}
                                         : std::vector{kKubernetes, kSpread, kBestFit, kFgd};
}

Status GrowAsAsked(const Values& values, Trace& trace, Notes& notes) {
  TenantGrowth growth;
  ASSIGN_OR_RETURN(growth.by_tenant, PercentsByName(values, "growth-for"));
  if (values.Given("growth")) {
    ASSIGN_OR_RETURN(growth.overall, values.Parse("growth", ParsePercent));
    if (growth.overall < 0) return BadInput("--growth: it is negative", "Give 0% or more.");
  } else if (growth.by_tenant.empty() && values.Given("node-shape")) {
    growth.overall = kUsualGrowth;
  }
  if (growth.overall == 0 && growth.by_tenant.empty()) return Ok();
  const size_t before = trace.jobs.size();
  RETURN_IF_ERROR(Grow(growth, trace));
  std::vector<std::string> figures;
  for (const auto& [team, figure] : growth.by_tenant) {
    figures.push_back(fmt::format("{} +{:g}%", team, 100 * figure));
  }
  notes.Chose(figures.empty() ? "replay.grown" : "replay.grown-by-team",
              {{"growth", Ratio{growth.overall}},
               {"teams", Join(figures, ", ")},
               {"count", trace.jobs.size() - before}});
  return Ok();
}

// A shape that states no CPU or memory has as much for each GPU as the best of today's nodes.
Result<TraceNode> NodeShapeFrom(const Values& values, const Site& site) {
  const auto named = std::ranges::find(site.all_nodes, values.Text("node-shape"), &TraceNode::name);
  if (named != site.all_nodes.end() && named->gpus > 0) {
    TraceNode like = *named;
    like.labels.Clear();
    return like;
  }
  ASSIGN_OR_RETURN(TraceNode shape, values.Parse("node-shape", ParseNodeShape));
  for (const auto size : {&TraceNode::cpu, &TraceNode::memory_mib}) {
    if (shape.*size > 0) continue;
    for (const TraceNode& node : site.all_nodes) {
      if (node.gpus > 0) shape.*size = std::max(shape.*size, node.*size * shape.gpus / node.gpus);
    }
  }
  return shape;
}

Result<Purchase> PurchaseFor(const Request& request, const Trace& trace, const Site& site, Policy policy,
                             Notes& notes) {
  const PriceList& prices = request.settings.prices;
  Purchase purchase{.request = {.policy = policy}, .currency = prices.currency};
  ASSIGN_OR_RETURN(purchase.request.shape, NodeShapeFrom(request.values, site));
  if (request.values.Given("target-wait")) {
    ASSIGN_OR_RETURN(purchase.request.target_wait, request.values.Parse("target-wait", ParseDurationValue));
  }
  const TraceNode& shape = purchase.request.shape;
  if (const Price* price =
          prices.Find(site.cluster != nullptr ? site.cluster->inputs.name : "", shape.model, shape.labels)) {
    purchase.node_cost_per_month = price->per_hour * kHoursPerMonth * static_cast<double>(shape.gpus);
    if (price->assumed) notes.Assume("note.node-price-assumed", {{"date", kAssumedPricesDate}});
  } else {
    notes.Warn("replay.no-price", {{"model", shape.model}});
  }
  if (!trace.templates.empty() && !shape.cluster) notes.Assume("replay.new-nodes-open");
  purchase.rows = PurchaseTable(trace, site.nodes, purchase.request);
  notes.Assume("replay.purchase-shares", {{"policy", NameOf(policy)}});
  return purchase;
}

void Describe(const Stage& stage, ReplayReport& report) {
  const std::vector<TraceJob>& jobs = stage.trace.jobs;
  report.jobs = jobs.size();
  report.tenants = stage.trace.Tenants().size();
  report.nodes = stage.nodes.size();
  report.gpus = GpusIn(stage.nodes);
  if (report.fill) return;
  report.submitted = {jobs.front().submit, jobs.back().submit};
  std::vector<Duration> waits;
  for (const TraceJob& job : jobs) {
    if (job.recorded_wait) waits.push_back(*job.recorded_wait);
  }
  report.recorded = WaitsOf(std::move(waits));
}

// Asked to change nothing, a replay should give about the waits that the cluster had.
void CheckAgainstRecord(const Values& values, const ReplayReport& report, Notes& notes) {
  constexpr double kFactor = 2;
  constexpr double kSlackSeconds = 15 * 60;
  constexpr std::array kChanges = {"trace",  "nodes-file", "reserve",   "team",
                                   "growth", "growth-for", "node-shape"};
  const std::optional<Waits>& replayed = report.policies.front().all.waits;
  const bool is_as_it_was = !values.Given("quotas") || values.All("quotas").front() == "current";
  if (!is_as_it_was || !replayed || !report.recorded) return;
  if (std::ranges::any_of(kChanges, [&](const char* flag) { return values.Given(flag); })) return;
  const auto [least, most] = std::minmax(replayed->mean, report.recorded->mean);
  if (most <= kFactor * least || most <= least + kSlackSeconds) return;
  const auto whole = [](double seconds) { return Duration(std::chrono::seconds(std::llround(seconds))); };
  notes.Warn("replay.unlike-record",
             {{"replayed", whole(replayed->mean)}, {"recorded", whole(report.recorded->mean)}});
}

Result<ReplayReport> FillFor(const Values& values, const Stage& stage, const std::vector<Policy>& policies) {
  ASSIGN_OR_RETURN(const double share, values.Parse("fill", ParsePercent));
  if (share < 0.01 || share > kMostFill) {
    return BadInput("--fill: it is out of range", "Give from 1% to 500%.");
  }
  if (stage.nodes.empty()) return BadInput("--fill has no nodes to fill", "Add --nodes-file.");
  ASSIGN_OR_RETURN(const int64_t seeds, CountFrom(values, "seeds", 1, 100));
  ReplayReport report{.fill = share, .seeds = static_cast<size_t>(seeds)};
  Describe(stage, report);
  ASSIGN_OR_RETURN(report.policies, CompareFills(stage, policies, share, report.seeds));
  return report;
}

Result<ReplayReport> ReplayFor(const Request& request, Trace trace, const Site& site,
                               const std::vector<Policy>& policies, Notes& notes) {
  const Values& values = request.values;
  const bool is_of_cluster = !values.Given("trace");
  ASSIGN_OR_RETURN(std::vector<Regime> regimes, RegimesFrom(request, site, notes));
  if (regimes.empty() && is_of_cluster) regimes.push_back(CurrentRegime(site));
  if (regimes.empty() || (!values.Given("quotas") && regimes.front().kind == Regime::Kind::kNone)) {
    regimes = {Regime()};
  }
  if (site.nodes.empty() && values.Given("policy") && !values.Given("node-shape")) {
    return BadInput("--policy has no nodes to choose among", "Add --nodes-file.");
  }
  if (site.nodes.empty()) notes.Chose("replay.no-nodes", {});
  RETURN_IF_ERROR(GrowAsAsked(values, trace, notes));
  for (Regime& regime : regimes) {
    RETURN_IF_ERROR(FitRegime(trace, site, is_of_cluster, regime, notes));
  }
  ReplayReport report;
  if (values.Given("node-shape")) {
    ASSIGN_OR_RETURN(report.purchase, PurchaseFor(request, trace, site, policies.front(), notes));
  }
  const Stage stage = Staged(std::move(trace), site.nodes, notes);
  Describe(stage, report);
  report.policies = Compare(stage, regimes, policies);
  CheckAgainstRecord(values, report, notes);
  notes.Assume("replay.same-durations");
  return report;
}

Result<Answer> RunReplay(const Request& request) {
  const Values& values = request.values;
  RETURN_IF_ERROR(CheckFlagsAgree(values));
  ASSIGN_OR_RETURN(const std::vector<Policy> policies, PoliciesFrom(values));
  ASSIGN_OR_RETURN(std::optional<NamedSheet> sheet, TraceSheetFrom(request));
  if (sheet && KindOfSheet(sheet->sheet) != SheetKind::kJobs) {
    return BadInput(sheet->name + ": it is a table of teams, and has no jobs",
                    "Give it to gpuplan plan quotas.");
  }
  Notes notes;
  ASSIGN_OR_RETURN(const Site site, SiteFrom(request, !sheet, notes));
  const bool fills = values.Given("fill");
  ASSIGN_OR_RETURN(Trace trace,
                   TraceFrom(request, sheet, site, fills ? Timing::kIgnored : Timing::kNeeded, notes));
  if (trace.jobs.empty()) return NoJobs(!sheet);
  sheet.reset();
  ASSIGN_OR_RETURN(ReplayReport made,
                   fills ? FillFor(values, Staged(std::move(trace), site.nodes, notes), policies)
                         : ReplayFor(request, std::move(trace), site, policies, notes));
  made.reserve = site.Reserve();
  const auto report = std::make_shared<const ReplayReport>(std::move(made));
  return Answer{.fleet = site.fleet,
                .notes = notes.Take(),
                .findings = fills ? std::vector<Finding>() : FindReplayFaults(report->policies),
                .json = [=] { return ReplayJson(*report); },
                .document = [=](const View& shown) { return ReplayDocument(*report, shown); },
                .table = [=] { return ReplayTable(*report); }};
}

std::vector<Parameter> ReplayParameters() {
  using enum Parameter::Kind;
  std::vector<Parameter> parameters = HistoryParameters(
      "Jobs as a plain table, an openb pod list or sacct's output; by default the cluster's own");
  Append(
      parameters,
      InGroup(
          "Side by side",
          {{.name = "policy",
            .value_name = "NAME",
            .help =
                "kubernetes (no gangs), random, spread, dot-product, clustering, packing, best-fit or fgd",
            .kind = kList,
            .remote = true},
           QuotasParameter("Kueue, Volcano or ResourceQuota manifests, a table of tenant,gpus, or the word "
                           "current or none",
                           kRepeated),
           {.name = "fill",
            .value_name = "PERCENT",
            .help = "In place of a timed run, offer shuffled jobs until they ask for this much of the GPUs",
            .remote = true},
           {.name = "seeds",
            .value_name = "COUNT",
            .help = "How many fills to take the mean of",
            .fallback = "10",
            .remote = true}}));
  Append(parameters,
         InGroup("Purchase", {{.name = "node-shape",
                               .value_name = "8xH100[,cpu=N][,memory=SIZE]|NODE",
                               .help = "List the waits with more nodes of this shape, or like this node",
                               .remote = true},
                              {.name = "growth",
                               .value_name = "PERCENT",
                               .help = "More work from every team; with --node-shape, 30% by default",
                               .remote = true},
                              {.name = "growth-for",
                               .value_name = "TEAM=PERCENT",
                               .help = "More work from this team",
                               .kind = kList,
                               .remote = true},
                              {.name = "target-wait",
                               .value_name = "DURATION",
                               .help = "Find the fewest nodes with at most this p95 wait",
                               .remote = true}}));
  Append(parameters, FilterParameters({"cluster", "team"}));
  parameters.back().help = "Only the jobs of these teams";
  return parameters;
}

}  // namespace
}  // namespace gpuplan::replay

namespace gpuplan {

Command ReplayCommand() {
  return {.name = "replay",
          .kind = "Replay",
          .summary = "What other policies, quotas or nodes would do for past jobs",
          .examples = {"gpuplan replay --demo", "gpuplan replay --quotas current --quotas proposed=quotas/",
                       "gpuplan replay jobs.csv --nodes-file nodes.csv --node-shape 8xH100 --growth 40%"},
          .parameters = replay::ReplayParameters(),
          .long_lists = {"policies", "findings"},
          .outline = replay::ReplayOutline(),
          .run = replay::RunReplay,
          .is_answered_ahead = false};
}

}  // namespace gpuplan
