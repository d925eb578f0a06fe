#include "commands/command.h"

#include "commands/common_parameters.h"
#include "commands/outcome.h"
#include "commands/simulate/views.h"
#include "commands/twin_support.h"
#include "formats/objects/manifests.h"

namespace gpuplan {
namespace {

Result<NodeAddition> ParseNodeAddition(const std::string& text) {
  const ForCluster parts = ForCluster::Split(text, text.rfind('='));
  const std::optional<int> count = ParseIndex(parts.value);
  if (parts.cluster.empty() || count.value_or(0) < 1) {
    return BadInput(fmt::format("--add-nodes: \"{}\" is not a name and a count", Excerpt(text)),
                    "Write NODE=4 for four more like that node, or POOL=4.");
  }
  return NodeAddition{parts.cluster, count.value_or(0)};
}

Result<Change> ChangeFrom(const Request& request) {
  const Values& values = request.values;
  Change change{.prunes = values.Given("prune"), .drains = values.All("drain")};
  for (const std::string_view flag : {"apply", "submit"}) {
    ASSIGN_OR_RETURN(const std::vector<Content> contents, ContentsOf(request, flag));
    const size_t jobs = change.manifests.submissions.size();
    const size_t objects = change.manifests.applied.size();
    for (const auto& [name, text] : contents) {
      RETURN_IF_ERROR(InContext(name, ReadManifests(text, change.manifests)));
    }
    const bool has_jobs = change.manifests.submissions.size() > jobs;
    if (!contents.empty() && !has_jobs && (flag == "submit" || change.manifests.applied.size() == objects)) {
      return BadInput(
          fmt::format("--{}: it holds nothing that can be simulated", flag),
          flag == "submit"
              ? "Give a Job, JobSet, RayJob, Kubeflow job, vcjob, Deployment, StatefulSet, Pod or Workload."
              : "Give Kueue's or Volcano's objects, ResourceQuotas, Nodes, NodePools or jobs.");
    }
  }
  if (change.prunes && !values.Given("apply")) {
    return BadInput("--prune has nothing to compare with", "Add --apply with all the manifests.");
  }
  change.manifests.setup.Normalize();
  RETURN_IF_ERROR(CheckSubmittedPods(change.manifests));
  for (const std::string& text : values.All("set-quota")) {
    const ForCluster parts = ForCluster::Split(text, text.rfind('='));
    if (parts.cluster.empty()) {
      return BadInput(fmt::format("--set-quota: \"{}\" is not a quota and an amount", Excerpt(text)),
                      "Write QUEUE=16.");
    }
    change.quotas.push_back({parts.cluster, parts.value});
  }
  for (const std::string& text : values.All("add-nodes")) {
    ASSIGN_OR_RETURN(change.additions.emplace_back(), ParseNodeAddition(text));
  }
  return change;
}

Result<std::optional<AdmissionScenario>> ScenarioFrom(const Request& request) {
  if (!request.values.Given("steps")) return std::nullopt;
  for (const char* flag : {"apply", "prune", "set-quota", "submit", "add-nodes", "drain"}) {
    if (request.values.Given(flag)) {
      return BadInput(fmt::format("--steps and --{} cannot be mixed", flag),
                      "Make that a step, or leave one out.");
    }
  }
  ASSIGN_OR_RETURN(const std::vector<Content> contents, ContentsOf(request, "steps"));
  if (contents.size() != 1) return BadInput("--steps: it is not one file", "Give one scenario.");
  return InContext(contents.front().name, ReadScenario(contents.front().text));
}

Result<SimulateResult> SimulateOn(const ClusterView& view, const Change& change,
                                  const std::optional<AdmissionScenario>& scenario, const Settings& settings,
                                  std::optional<Time> clock, Notes& notes) {
  if (scenario) {
    ASSIGN_OR_RETURN(PlayedScenario played,
                     InContext("--steps", PlayScenario(view.inputs.objects, *scenario)));
    return SimulateResult{{.cluster = view.inputs.name,
                           .lasting = std::move(played.findings),
                           .caveats = std::move(played.caveats)},
                          std::move(played.steps)};
  }
  if (!change.manifests.repeated.empty()) {
    notes.Warn("note.manifests-repeated", {{"names", JoinSome(change.manifests.repeated)}});
  }
  if (!change.manifests.ignored.empty()) {
    notes.Warn("note.kinds-ignored", {{"names", JoinSome(change.manifests.ignored, 6)}});
  }
  ASSIGN_OR_RETURN(Simulation simulation,
                   Simulate(view.inputs.objects, settings.PoolsOf(view.inputs.name), change, clock, notes));
  return SimulateResult{std::move(simulation)};
}

Result<Answer> RunSimulate(const Request& request) {
  ASSIGN_OR_RETURN(const std::optional<AdmissionScenario> scenario, ScenarioFrom(request));
  ASSIGN_OR_RETURN(const Change change, ChangeFrom(request));
  ASSIGN_OR_RETURN(const auto fleet, request.load({.scheduling = true, .telemetry = false}));
  Answer answer{.fleet = fleet};
  ASSIGN_OR_RETURN(const ClusterView* view, ClusterToSimulate(*fleet, answer.notes));
  Notes notes(view->inputs.name);
  ASSIGN_OR_RETURN(SimulateResult made,
                   SimulateOn(*view, change, scenario, request.settings, fleet->clock, notes));
  made.confidence = NoteCaveats(made.simulation.caveats, *fleet, notes);
  for (const Finding& finding : made.simulation.lasting) {
    if (!IsMuted(finding, request.settings.muted)) made.verdict = std::max(made.verdict, finding.severity);
  }
  Append(answer.notes, notes.Take());
  answer.findings = made.simulation.lasting;
  Append(answer.findings, made.simulation.passing);
  const auto result = std::make_shared<const SimulateResult>(std::move(made));
  answer.json = [=] { return SimulateJson(*result); };
  answer.table = [=] { return SimulateTable(*result); };
  answer.document = [=](const View& shown) { return SimulateDocument(*result, shown); };
  return answer;
}

}  // namespace

Command SimulateCommand() {
  using enum Parameter::Kind;
  const auto content = [](const char* name, const char* help, Parameter::Kind kind) {
    return Parameter{
        .name = name, .value_name = "PATH", .help = help, .kind = kind, .remote = true, .is_content = true};
  };
  std::vector<Parameter> parameters = InGroup(
      "Change",
      {content("apply", "Manifests to apply: queues, cohorts, flavors, ResourceQuotas, Nodes, NodePools",
               kRepeated),
       {.name = "prune",
        .help = "Delete the queues and quotas that the applied manifests leave out",
        .kind = kSwitch,
        .remote = true},
       {.name = "set-quota",
        .value_name = "NAME[:FLAVOR][:RESOURCE]=AMOUNT",
        .help =
            "Set the quota of a ClusterQueue, a Cohort, NAMESPACE/RESOURCEQUOTA or Volcano's Queue, whose "
            "field is the FLAVOR; by default that of its GPUs",
        .kind = kList,
        .remote = true},
       content("submit", "Manifests of jobs to submit, in order", kRepeated),
       {.name = "add-nodes",
        .value_name = "NAME=COUNT",
        .help = "Add nodes like this node, or to this pool",
        .kind = kList,
        .remote = true},
       {.name = "drain",
        .value_name = "NODE|LABEL=VALUE",
        .help = "Cordon these nodes and evict their pods",
        .kind = kList,
        .remote = true},
       content("steps", "In place of those, a scenario to play through Kueue's admission, or Volcano",
               kValue)});
  Append(parameters, FilterParameters({"cluster"}));
  return {
      .name = "simulate",
      .kind = "Simulation",
      .summary = "What a quota change, a new job or a drained node would do",
      .examples = {"gpuplan simulate --demo --drain research-a100-1", "gpuplan simulate --submit job.yaml",
                   "gpuplan simulate --apply quotas/ --prune --fail-on risk -o markdown"},
      .parameters = std::move(parameters),
      .long_lists = {"waiting", "queues", "started", "preempted", "steps", "findings"},
      .outline = SimulateOutline(),
      .run = RunSimulate,
      .is_answered_ahead = false};
}

}  // namespace gpuplan
