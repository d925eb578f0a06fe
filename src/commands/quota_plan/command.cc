#include "commands/command.h"

#include <cmath>

#include "commands/common_parameters.h"
#include "commands/outcome.h"
#include "commands/quota_plan/views.h"
#include "commands/replay/inputs.h"
#include "formats/objects/manifests.h"
#include "report/render.h"
#include "sched/replay/as_objects.h"

namespace gpuplan::replay {
namespace {

constexpr int64_t kMostPlannedGpus = 1'000'000;
constexpr size_t kMostFlavors = 64;  // Kueue's own limit.

// What a plan is made from, and tried on. Any may be empty.
struct Evidence {
  std::vector<TeamShare> shares;
  std::optional<UsageTable> usage;
  Trace trace;
  bool is_of_cluster = false;
};

class QuotaPlanner {
 public:
  explicit QuotaPlanner(const Request& request) : request_(request), values_(request.values) {}

  Result<Answer> Run() && {
    RETURN_IF_ERROR(Read());
    ASSIGN_OR_RETURN(const PlanBrief brief, Brief());
    RETURN_IF_ERROR(Divide(brief));
    report_.manifests = QuotaManifests(report_.plan, ManifestNeeds());
    RETURN_IF_ERROR(Try(brief));
    NoteWhatItLeaves();
    return ToAnswer();
  }

 private:
  Status ReadSheet(const NamedSheet& file) {
    if (KindOfSheet(file.sheet) == SheetKind::kShares) {
      if (!evidence_.shares.empty()) {
        return BadInput("it gives shares, and so does --share", "Leave one out.");
      }
      ASSIGN_OR_RETURN(evidence_.shares, ReadShares(file.sheet));
      return Ok();
    }
    if (values_.Given("quotas")) return BadInput("it has today's quotas in it", "Leave --quotas out.");
    SkippedRecords skipped;
    ASSIGN_OR_RETURN(evidence_.usage,
                     ReadUsage(file.sheet, request_.sources != nullptr ? request_.sources->at : std::nullopt,
                               skipped, notes_));
    skipped.Report(file.name, notes_);
    if (!values_.Given("window")) return Ok();
    ASSIGN_OR_RETURN(const Duration window, WindowFrom(values_));
    Interval& span = evidence_.usage->span;
    span.start = std::max(span.start, span.end - window);
    return Ok();
  }

  Status Read() {
    ASSIGN_OR_RETURN(report_.system, values_.Parse("scheduler", ParseName<QueueSystem>));
    ASSIGN_OR_RETURN(policy_, values_.Parse("policy", ParseName<Policy>));
    ASSIGN_OR_RETURN(const NameMap<double> shares, PercentsByName(values_, "share"));
    for (const auto& [team, share] : shares) evidence_.shares.push_back({team, share});
    ASSIGN_OR_RETURN(std::optional<NamedSheet> sheet, TraceSheetFrom(request_));
    if (sheet && KindOfSheet(sheet->sheet) != SheetKind::kJobs) {
      RETURN_IF_ERROR(InContext(sheet->name, ReadSheet(*sheet)));
      sheet.reset();
    }
    const bool has_history = sheet || evidence_.usage;
    const bool has_size = values_.Given("gpus") || values_.Given("nodes-file") || values_.Given("quotas");
    ASSIGN_OR_RETURN(site_,
                     SiteFrom(request_, !has_history && (evidence_.shares.empty() || !has_size), notes_));
    if (!values_.Given("scheduler") && CurrentRegime(site_).kind == Regime::Kind::kVolcano) {
      report_.system = QueueSystem::kVolcano;
    }
    ASSIGN_OR_RETURN(const std::vector<Regime> given, RegimesFrom(request_, site_, notes_));
    today_ = given.empty() ? CurrentRegime(site_) : given.back();
    today_.name = "today";
    if (evidence_.usage) return Ok();
    ASSIGN_OR_RETURN(evidence_.trace, TraceFrom(request_, sheet, site_, Timing::kNeeded, notes_));
    evidence_.is_of_cluster = !sheet;
    return evidence_.trace.jobs.empty() && evidence_.shares.empty() ? NoJobs(!sheet) : Ok();
  }

  [[nodiscard]] Result<int64_t> GpusToDivide(Time until) const {
    if (values_.Given("gpus")) {
      return CountFrom(values_, "gpus", 1, site_.nodes.empty() ? kMostPlannedGpus : GpusIn(site_.nodes));
    }
    if (!site_.nodes.empty()) return GpusIn(site_.nodes);
    double today = 0;
    for (const auto& [name, limit] : today_.quotas.limits) today += static_cast<double>(limit) / kWholeGpu;
    if (evidence_.usage) {
      for (const auto& [tenant, rows] : evidence_.usage->tenants) today += QuotaBefore(until, rows);
    }
    if (today >= 1 && today <= kMostPlannedGpus) return std::llround(std::floor(today));
    return BadInput("it is not known how many GPUs there are to divide", "Add --gpus, or --nodes-file.");
  }

  Result<PlanBrief> Brief() {
    const std::vector<std::string> production = values_.All("production");
    PlanBrief brief{.nodes = site_.nodes,
                    .resource = site_.resource,
                    .production = {production.begin(), production.end()}};
    if (values_.Given("plan-until")) {
      if (!evidence_.usage && evidence_.trace.jobs.empty()) {
        return BadInput("--plan-until: there is no history to cut", "Give a trace.");
      }
      ASSIGN_OR_RETURN(brief.until, values_.Parse("plan-until", ParseTimeValue));
      const Interval span = evidence_.usage ? evidence_.usage->span : evidence_.trace.Span();
      if (brief.until <= span.start || brief.until >= span.end) {
        return BadInput(
            "--plan-until: it is outside the history",
            fmt::format("Give a time between {} and {}.", FormatTime(span.start), FormatTime(span.end)));
      }
      report_.until = brief.until;
    }
    ASSIGN_OR_RETURN(brief.gpus, GpusToDivide(brief.until));
    return brief;
  }

  Status Divide(const PlanBrief& brief) {
    QuotaPlan& plan = report_.plan;
    if (!evidence_.shares.empty()) {
      report_.basis = PlanBasis::kShares;
      plan = PlanFromShares(evidence_.shares, brief);
    } else if (evidence_.usage) {
      report_.basis = PlanBasis::kUsage;
      plan = PlanFromUsage(*evidence_.usage, brief);
    } else {
      plan = PlanFromJobs(evidence_.trace, brief);
    }
    SetNamespaces(evidence_.trace, plan);
    std::vector<std::string> teams;
    NameMap<std::string> team_of_queue;
    for (const PlannedTeam& team : plan.teams) {
      teams.push_back(team.name);
      if (const auto [other, is_new] = team_of_queue.emplace(team.queue, team.name); !is_new) {
        return BadInput(
            fmt::format(R"("{}" and "{}" would have one queue)", Excerpt(other->second), Excerpt(team.name)),
            "Rename one.");
      }
    }
    for (const std::string& team : brief.production) {
      if (!Has(teams, team)) {
        return BadInput(fmt::format("--production: \"{}\" is no team", Excerpt(team)), Suggest(team, teams));
      }
    }
    if (report_.system == QueueSystem::kVolcano || plan.flavors.size() <= kMostFlavors) return Ok();
    return BadInput("there are more GPU models than a ClusterQueue may have flavors",
                    "Give at most 64 with --nodes-file.");
  }

  [[nodiscard]] ManifestBrief ManifestNeeds() const {
    ManifestBrief brief{report_.system, site_.nodes};
    for (const Origin& origin : evidence_.trace.origins.All()) brief.known_namespaces.insert(origin.ns);
    if (site_.cluster == nullptr) return brief;
    const Objects& objects = site_.cluster->inputs.objects;
    for (const Namespace& ns : objects.namespaces) brief.known_namespaces.insert(ns.meta.name);
    const auto add_requests = [&](const Job& job) {
      for (const PodSet& pods : job.pod_sets) {
        const Resources requests = pods.spec->Requests();
        if (!requests.contains(site_.resource)) continue;
        for (const auto& [name, amount] : requests) brief.other_resources.insert(name);
      }
    };
    std::ranges::for_each(objects.job_runs, add_requests);
    std::ranges::for_each(objects.kueue_workloads, add_requests);
    brief.other_resources.erase(site_.resource);
    return brief;
  }

  // The manifests are read back, so that what is replayed is what was written.
  Status Try(const PlanBrief& brief) {
    report_.quotas_today = QuotasToday(today_, report_.plan);
    if (evidence_.usage) {
      report_.usage = JudgeOnUsage(*evidence_.usage, report_.plan, brief.until);
      for (const auto& [tenant, rows] : evidence_.usage->tenants) {
        report_.quotas_today[tenant] = QuotaBefore(brief.until, rows);
      }
      notes_.Assume("quota-plan.usage-limits");
    }
    Trace& trace = evidence_.trace;
    if (report_.until) KeepWithin({*report_.until, Time::max()}, trace);
    if (trace.jobs.empty()) return Ok();
    Manifests written;
    RETURN_IF_ERROR(InContext("the plan", ReadManifests(ManifestsYaml(report_.manifests), written)));
    std::vector<Regime> regimes;
    if (today_.kind != Regime::Kind::kNone || !site_.nodes.empty()) {
      RETURN_IF_ERROR(FitRegime(trace, site_, evidence_.is_of_cluster, today_, notes_));
      regimes.push_back(today_);
      if (today_.kind == Regime::Kind::kNone) notes_.Assume("quota-plan.no-quotas-today");
    }
    regimes.push_back(RegimeOfManifests("planned", std::move(written.setup), site_));
    RETURN_IF_ERROR(FitRegime(trace, site_, false, regimes.back(), notes_));
    report_.replays = Compare(Staged(std::move(trace), site_.nodes, notes_), regimes, {policy_});
    if (site_.nodes.empty()) notes_.Assume("replay.no-nodes");
    notes_.Assume("replay.same-durations");
    return Ok();
  }

  void NoteWhatItLeaves() {
    const std::vector<PlannedTeam>& teams = report_.plan.teams;
    if (std::ranges::none_of(teams, &PlannedTeam::is_production)) notes_.Assume("quota-plan.no-production");
    if (report_.system == QueueSystem::kVolcano) notes_.Warn("quota-plan.replaces-settings");
    if (report_.system == QueueSystem::kVolcano && report_.plan.flavors.size() > 1) {
      notes_.Warn("quota-plan.no-flavors");
    }
    if (report_.system == QueueSystem::kVolcano && report_.plan.Gpus() < GpusIn(site_.all_nodes)) {
      notes_.Warn("quota-plan.no-shared-cap", {{"count", report_.plan.Gpus()}});
    }
    std::vector<std::string> old;
    old.reserve(today_.setup.cluster_queues.size() + today_.setup.volcano_queues.size());
    for (const kueue::ClusterQueue& queue : today_.setup.cluster_queues) old.push_back(queue.meta.name);
    for (const volcano::Queue& queue : today_.setup.volcano_queues) old.push_back(queue.meta.name);
    std::erase_if(old, [&](const std::string& name) {
      return name == volcano::kRootQueue || name == kPoolName ||
             std::ranges::count(teams, name, &PlannedTeam::queue) > 0;
    });
    if (!old.empty()) notes_.Warn("quota-plan.old-queues", {{"names", JoinSome(old, 6)}});
    if (today_.kind == Regime::Kind::kStatic && today_.quotas.is_by_namespace) {
      notes_.Warn("quota-plan.old-quotas");
    }
  }

  Answer ToAnswer() {
    const auto report = std::make_shared<const TriedPlan>(std::move(report_));
    std::vector<Finding> findings = FindReplayFaults(report->replays);
    std::erase_if(findings, [&](const Finding& finding) {
      return finding.subject.starts_with("today") || IsMuted(finding, request_.settings.muted);
    });
    return {.fleet = site_.fleet,
            .notes = notes_.Take(),
            .findings = findings,
            .json = [=] { return QuotaPlanJson(*report); },
            .document =
                [=](const View& view) {
                  Document document = QuotaPlanDocument(*report, view.findings);
                  document.sections.push_back(
                      {Say("mig.manifests"), {Code{"yaml", ManifestsYaml(report->manifests)}}});
                  return document;
                },
            .table = [=] { return QuotaPlanTable(*report); },
            .manifests =
                [=, is_demo = site_.fleet->is_demo] {
                  return AsYamlComment(QuotaPlanDocument(*report, findings), is_demo) +
                         ManifestsYaml(report->manifests);
                }};
  }

  const Request& request_;
  const Values& values_;
  Notes notes_;
  Site site_;
  Evidence evidence_;
  Regime today_;
  Policy policy_ = Policy::kSpread;
  TriedPlan report_;
};

std::vector<Parameter> QuotaPlanParameters() {
  using enum Parameter::Kind;
  std::vector<Parameter> parameters = HistoryParameters(
      "Jobs as for replay, a usage table, or a table of team,share,role; by default the cluster's jobs");
  Append(
      parameters,
      InGroup("Plan", {{.name = "share",
                        .value_name = "TEAM=PERCENT",
                        .help = "Divide by these shares, and not by history",
                        .kind = kList,
                        .remote = true},
                       {.name = "production",
                        .value_name = "TEAM",
                        .help = "Teams that never borrow, and so are never evicted by another",
                        .kind = kList,
                        .remote = true},
                       {.name = "gpus",
                        .value_name = "COUNT",
                        .help = "How many to divide; by default the nodes', else the sum of today's quotas",
                        .remote = true},
                       {.name = "scheduler",
                        .value_name = "kueue|volcano",
                        .help = "Whose manifests to write; volcano if the cluster runs only that",
                        .fallback = "kueue",
                        .remote = true},
                       {.name = "plan-until",
                        .value_name = "TIME",
                        .help = "Plan on the history before this, and judge the plan on the rest",
                        .remote = true},
                       QuotasParameter("Today's quotas, as for replay; by default the cluster's", kValue),
                       {.name = "policy",
                        .value_name = "NAME",
                        .help = "How pods are placed in both replays, as for replay",
                        .fallback = "spread",
                        .remote = true}}));
  Append(parameters, FilterParameters({"cluster"}));
  return parameters;
}

}  // namespace
}  // namespace gpuplan::replay

namespace gpuplan {

Command PlanQuotasCommand() {
  return {.name = "plan quotas",
          .kind = "QuotaPlan",
          .summary = "Kueue or Volcano queues: research borrows, production reclaims",
          .examples =
              {"gpuplan plan quotas --demo --production nlp",
               "gpuplan plan quotas --gpus 64 --share serving=50%,vision=30%,nlp=20% --production serving",
               "gpuplan plan quotas jobs.csv --nodes-file nodes.csv --quotas today.csv --out queues.yaml"},
          .parameters = replay::QuotaPlanParameters(),
          .long_lists = {"teams", "findings"},
          .outline = replay::QuotaPlanOutline(),
          .run = [](const Request& request) { return replay::QuotaPlanner(request).Run(); },
          .is_answered_ahead = false};
}

}  // namespace gpuplan
