#include "commands/command.h"

#include "analysis/waste/resolution.h"
#include "analysis/waste/right_size.h"
#include "base/text.h"
#include "commands/common_parameters.h"
#include "commands/mig/views.h"
#include "commands/outcome.h"
#include "report/words.h"
#include "sources/parallel.h"

namespace gpuplan::mig {
namespace {

struct Asked {
  PlanRequest request;
  Duration window{};
  std::string operator_namespace;
};

Result<Sharing> ParseStrategy(std::string_view text) {
  if (text == NameOf(Sharing::kMixed)) return Sharing::kMixed;
  if (text == NameOf(Sharing::kSingle)) return Sharing::kSingle;
  return BadInput(fmt::format("\"{}\" is not a MIG strategy", Excerpt(text)), "Give mixed or single.");
}

Result<Asked> AskedFrom(const Request& request) {
  const Values& values = request.values;
  Asked asked{
      .request = {.waste = {.settings = request.settings}, .time_slicing = !values.Given("no-time-slicing")},
      .operator_namespace = values.Text("operator-namespace")};
  ASSIGN_OR_RETURN(asked.request.waste.filter, FilterFrom(values));
  ASSIGN_OR_RETURN(asked.window, WindowFrom(values));
  if (asked.window < kLeastHistory) {
    return BadInput("--window: nothing is sized on under 7 days of peaks", "Give 7d or more.");
  }
  if (values.Given("mig-strategy")) {
    ASSIGN_OR_RETURN(asked.request.strategy, values.Parse("mig-strategy", ParseStrategy));
  }
  if (!IsNamespaceName(asked.operator_namespace)) {
    return BadInput(fmt::format("--operator-namespace: \"{}\" is not a namespace's name",
                                Excerpt(asked.operator_namespace)),
                    "Use lower-case letters, digits and hyphens.");
  }
  return asked;
}

// The window of `waste`, so that both see the same peaks.
void SetPeakWindow(const Fleet& fleet, Duration window, WasteRequest& request) {
  if (!fleet.clock) return;
  Duration step = kLedgerSteps.front();
  for (const ClusterView& view : fleet.clusters) {
    step = std::max(step, Resolution(view.cluster).LedgerStep(window));
  }
  request.clock = *fleet.clock;
  const Time end = FloorTo(request.clock, step);
  request.window = {end - window, end};
}

void AddToTotals(const ClusterPlan& plan, Totals& totals) {
  totals.drains += std::ssize(plan.changes.drains);
  totals.resizes += std::ssize(plan.changes.resizes);
  totals.restarts += std::ssize(plan.changes.restarts);
  for (const ModelResult& model : plan.models) {
    totals.freed += model.Freed();
    totals.gap += model.gap;
    totals.is_best &= model.is_best;
    if (!model.saving_per_month) totals.saving_per_month.reset();
    if (totals.saving_per_month) *totals.saving_per_month += model.saving_per_month.value_or(0);
  }
}

std::string ManifestsText(const FleetPlan& plan) {
  std::vector<std::string> documents;
  for (const Runbook& book : plan.clusters) {
    for (const Json& manifest : book.manifests) {
      std::string text = ToYamlText(manifest);
      if (!Has(documents, text)) documents.push_back(std::move(text));
    }
  }
  return Join(documents, "---\n");
}

Result<Answer> RunPlanMig(const Request& request) {
  ASSIGN_OR_RETURN(Asked asked, AskedFrom(request));
  const auto window = [length = asked.window](Time clock) { return Interval{clock - length, clock}; };
  ASSIGN_OR_RETURN(const auto fleet,
                   request.load({.autoscalers = true, .scheduling = true, .window = window}));
  SetPeakWindow(*fleet, asked.window, asked.request.waste);
  const auto plan =
      std::make_shared<FleetPlan>(FleetPlan{.clusters = std::vector<Runbook>(fleet->clusters.size()),
                                            .currency = request.settings.prices.currency,
                                            .window = asked.window});
  ForEachCluster(fleet->clusters.size(), [&](size_t at) {
    const ClusterView& view = fleet->clusters[at];
    request.progress(view.cluster.name, "history");
    plan->clusters[at] = WriteRunbook(PlanSharing(view, asked.request), asked.operator_namespace);
    request.progress(view.cluster.name, "");
  });
  Answer answer{.fleet = fleet};
  for (const Runbook& book : plan->clusters) {
    AddToTotals(book.plan, plan->totals);
    plan->is_judged |= book.plan.judged;
    Append(answer.notes, book.plan.notes);
    Append(answer.findings, book.plan.findings);
  }
  std::erase_if(answer.findings,
                [&](const Finding& finding) { return IsMuted(finding, request.settings.muted); });
  std::ranges::stable_sort(answer.findings, std::greater(), &Finding::severity);
  if (plan->totals.restarts > 0) {
    answer.notes.push_back({Note::Kind::kAssumption, "", {"note.mig-placement"}});
  }
  if (!plan->is_judged) answer.unjudged = Unjudged{{"mig.no-peaks"}, {"mig.no-peaks-remedy"}};
  answer.manifests = [=, findings = answer.findings] {
    return AsYamlComment(PlanDocument(*plan, findings), fleet->is_demo) + ManifestsText(*plan);
  };
  answer.json = [=] { return PlanJson(*plan); };
  answer.table = [=] { return PlanTable(*plan); };
  answer.document = [=](const View& view) {
    Document document = PlanDocument(*plan, view.findings);
    if (const std::string yaml = ManifestsText(*plan); !yaml.empty()) {
      document.sections.push_back({Say("mig.manifests"), {Code{"yaml", yaml}}});
    }
    return document;
  };
  return answer;
}

}  // namespace
}  // namespace gpuplan::mig

namespace gpuplan {

Command PlanMigCommand() {
  std::vector<Parameter> parameters =
      InGroup("Plan", {WindowParameter("The history whose peaks the holders must fit; 7d or more", "7d"),
                       {.name = "mig-strategy",
                        .value_name = "STRATEGY",
                        .help = "mixed, the default, or single; a cluster that has slices keeps its own",
                        .remote = true},
                       {.name = "no-time-slicing",
                        .help = "Leave the GPUs without MIG as they are",
                        .kind = Parameter::Kind::kSwitch,
                        .remote = true},
                       {.name = "operator-namespace",
                        .value_name = "NAME",
                        .help = "The GPU Operator's, for the ConfigMaps",
                        .fallback = "gpu-operator",
                        .remote = true}});
  Append(parameters, FilterParameters({"cluster", "node", "namespace", "team", "gpu-model"}));
  return {.name = "plan mig",
          .kind = "MigPlan",
          .summary = "The MIG layouts that free the most GPUs, and how to get there",
          .examples = {"gpuplan plan mig --demo",
                       "gpuplan plan mig --gpu-model H100 --window 30d --out mig.yaml"},
          .parameters = std::move(parameters),
          .long_lists = {"nodes", "workloads", "pods", "unchanged", "sparedNodes", "findings"},
          .outline = mig::PlanOutline(),
          .run = mig::RunPlanMig,
          .is_about_gpus = true};
}

}  // namespace gpuplan
