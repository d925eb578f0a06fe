#include "commands/command.h"

#include "base/program.h"
#include "commands/common_parameters.h"
#include "commands/quota/views.h"
#include "commands/twin_support.h"

namespace gpuplan {
namespace {

Result<Answer> RunQuota(const Request& request) {
  ASSIGN_OR_RETURN(const Duration window, WindowFrom(request.values));
  Settings settings = request.settings;
  ASSIGN_OR_RETURN(settings.thresholds, IdleRuleFrom(request.values, settings.thresholds));
  Needs needs = NeedsOfQueues(window);
  needs.alert_rules = true;
  const std::vector<std::string> namespaces = request.values.All("namespace");
  if (namespaces.size() == 1 && IsNamespaceName(namespaces.front())) needs.home = namespaces.front();
  ASSIGN_OR_RETURN(const auto fleet, request.load(needs));
  Answer answer{.fleet = fleet};
  QuotaReport made{namespaces};
  for (const ClusterView& view : fleet->clusters) {
    Notes notes(view.inputs.name);
    AddQuotas(Scene(view, settings, fleet->clock, {}, notes), made, notes);
    Append(answer.notes, notes.Take());
  }
  const auto report = std::make_shared<const QuotaReport>(std::move(made));
  answer.findings = report->findings;
  answer.json = [=] { return QuotaJson(*report, window); };
  answer.table = [=] { return QuotaTable(*report); };
  answer.document = [=, explain = ProgramName() + " explain" + request.source_flags](const View& shown) {
    return QuotaDocument(*report, window, explain, shown);
  };
  answer.result = report;
  return answer;
}

}  // namespace

Command QuotaCommand() {
  std::vector<Parameter> parameters =
      InGroup("Utilization", {WindowParameter("How far back to average each holder's utilization", "24h")});
  Append(parameters, IdleRuleParameters());
  Append(parameters, FilterParameters({"cluster", "namespace"}));
  return {.name = "quota",
          .kind = "Quota",
          .summary = "Who has, borrows and waits for GPU quota, and what is amiss",
          .examples = {"gpuplan quota --demo", "gpuplan quota -n vision --details",
                       "gpuplan quota --fail-on risk"},
          .parameters = std::move(parameters),
          .long_lists = {"queues", "waiting", "findings"},
          .outline = QuotaOutline(),
          .run = RunQuota,
          .is_about_gpus = true};
}

}  // namespace gpuplan
