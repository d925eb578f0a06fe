#include "commands/command.h"

#include "commands/common_parameters.h"
#include "commands/outcome.h"
#include "commands/simulate/views.h"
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
      return BadInput(fmt::format("--{}: it holds nothing that can be simulated", flag),
                      flag == "submit"
                          ? "Give a Job, JobSet, Kubeflow job, Deployment, StatefulSet, Pod or Workload."
                          : "Give Kueue's objects, ResourceQuotas, Nodes, NodePools or jobs.");
    }
  }
  if (change.prunes && !values.Given("apply")) {
    return BadInput("--prune has nothing to compare with", "Add --apply with all the manifests.");
  }
  change.manifests.setup.Normalize();
  int64_t pods = 0;
  for (const Submission& submission : change.manifests.submissions) {
    for (const PodSet& set : JobIn(submission).pod_sets) pods += set.count;
  }
  if (pods > limits::kSubmittedPods) {
    return BadInput(fmt::format("the jobs have more than {} pods", limits::kSubmittedPods), "Submit fewer.");
  }
  for (const std::string& text : values.All("add-nodes")) {
    ASSIGN_OR_RETURN(change.additions.emplace_back(), ParseNodeAddition(text));
  }
  return change;
}

Result<std::optional<AdmissionScenario>> ScenarioFrom(const Request& request) {
  if (!request.values.Given("steps")) return std::nullopt;
  for (const char* flag : {"apply", "prune", "submit", "add-nodes", "drain"}) {
    if (request.values.Given(flag)) {
      return BadInput(fmt::format("--steps and --{} cannot be mixed", flag),
                      "Make that a step, or leave one out.");
    }
  }
  ASSIGN_OR_RETURN(const std::vector<Content> contents, ContentsOf(request, "steps"));
  if (contents.size() != 1) return BadInput("--steps: it is not one file", "Give one scenario.");
  return InContext(contents.front().name, ReadScenario(contents.front().text));
}

// Of several clusters, the one with Kueue is meant, if there is just one.
Result<const ClusterView*> ClusterToSimulate(const Fleet& fleet, std::vector<Note>& notes) {
  if (fleet.clusters.size() == 1 && fleet.unread.empty()) return &fleet.clusters.front();
  const auto has_queues = [](const ClusterView& view) { return !view.inputs.objects.cluster_queues.empty(); };
  if (std::ranges::count_if(fleet.clusters, has_queues) == 1 && fleet.unread.empty()) {
    const ClusterView& view = *std::ranges::find_if(fleet.clusters, has_queues);
    notes.push_back({Note::Kind::kChoice, "", {"note.simulated-cluster", {{"name", view.inputs.name}}}});
    return &view;
  }
  std::vector<std::string> names;
  for (const ClusterView& view : fleet.clusters) names.push_back(view.inputs.name);
  for (const UnreadCluster& unread : fleet.unread) names.push_back(unread.name);
  return BadInput("a simulation is of one cluster",
                  fmt::format("Add --cluster with one of: {}.", Join(names, ", ")));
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
  std::vector<NodePool> pools;
  for (const auto& [cluster, pool] : settings.node_pools) {
    if (cluster.empty() || cluster == view.inputs.name) pools.push_back(pool);
  }
  if (!change.manifests.repeated.empty()) {
    notes.Warn("note.manifests-repeated", {{"names", JoinSome(change.manifests.repeated)}});
  }
  if (!change.manifests.ignored.empty()) {
    notes.Warn("note.kinds-ignored", {{"names", JoinSome(change.manifests.ignored, 6)}});
  }
  ASSIGN_OR_RETURN(Simulation simulation, Simulate(view.inputs.objects, pools, change, clock, notes));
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
  for (const auto& [confidence, message] : made.simulation.caveats) {
    made.confidence = std::min(made.confidence, confidence);
    if (message.id == "caveat.kueue-defaults") {
      notes.Chose(message.id, {});
    } else {
      notes.Warn(message.id, message.arguments);
    }
  }
  if (std::ranges::count(fleet->notes, Note::Kind::kGap, &Note::kind) > 0) made.confidence = Confidence::kLow;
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
       content("steps", "In place of those, a scenario to play through Kueue's admission", kValue)});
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
      .run = RunSimulate};
}

}  // namespace gpuplan
