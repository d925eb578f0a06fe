#include "commands/command.h"

#include "analysis/explain/subject.h"
#include "base/program.h"
#include "commands/common_parameters.h"
#include "commands/explain/views.h"
#include "commands/twin_support.h"
#include "formats/objects/manifests.h"

namespace gpuplan {
namespace {

struct Whereabouts {
  const ClusterView* view = nullptr;
  std::string ns;
};

Failure NotFound(const AskedName& asked, const Fleet& fleet, const std::string& given_ns,
                 const std::vector<Whereabouts>& elsewhere) {
  const ClusterInputs& first = fleet.clusters.front().inputs;
  const std::string& ns = given_ns.empty() ? first.usual_namespace : given_ns;
  const std::string typed = asked.kind.empty() ? asked.name : asked.kind + "/" + asked.name;
  std::vector<std::string> names;
  for (const Whereabouts& each : elsewhere) {
    if (!Has(names, each.ns)) names.push_back(each.ns);
  }
  std::string remedy = fmt::format("Add -n with one of: {}.", JoinSome(names, 6));
  if (names.empty()) {
    for (const ClusterView& view : fleet.clusters) Append(names, JobsIn(ns, view.inputs));
    for (std::string& name : names) name.erase(0, asked.kind.empty() ? name.find('/') + 1 : 0);
    remedy = names.empty()
                 ? "No job was read in that namespace. Check -n, or give its manifest with --manifest."
                 : Suggest(typed, names);
  }
  return BadInput(fmt::format("there is no {} in the namespace {}", Excerpt(typed, 120), Excerpt(ns)),
                  remedy);
}

// Without -n it is in the context's namespace, or else in the only one that has it.
Result<Whereabouts> Locate(const AskedName& asked, const std::string& given_ns, const Fleet& fleet) {
  std::vector<Whereabouts> all;
  std::vector<Whereabouts> meant;
  for (const ClusterView& view : fleet.clusters) {
    for (const std::string& ns : NamespacesWith(asked, view.inputs)) {
      all.push_back({&view, ns});
      if (ns == (given_ns.empty() ? view.inputs.usual_namespace : given_ns)) meant.push_back(all.back());
    }
  }
  const auto is_like_first = [&](const Whereabouts& each) { return each.ns == all.front().ns; };
  if (meant.empty() && given_ns.empty() && std::ranges::all_of(all, is_like_first)) meant = all;
  if (meant.empty()) return NotFound(asked, fleet, given_ns, all);
  if (meant.size() == 1) return meant.front();
  std::vector<std::string> clusters;
  clusters.reserve(meant.size());
  for (const Whereabouts& each : meant) clusters.push_back(each.view->inputs.name);
  return BadInput("several clusters have a job of that name",
                  fmt::format("Add --cluster with one of: {}.", Join(clusters, ", ")));
}

Result<AskedName> WithItsKind(AskedName asked, const Whereabouts& found) {
  if (!asked.kind.empty()) return asked;
  std::vector<std::string> kinds = KindsNamed(asked, found.ns, found.view->inputs.objects);
  if (kinds.size() == 1) asked.kind = Lower(kinds.front());
  if (kinds.size() <= 1) return asked;
  for (std::string& kind : kinds) kind += "/" + asked.name;
  return BadInput("several kinds have a job of that name",
                  fmt::format("Write one of: {}.", Join(kinds, ", ")));
}

Result<Manifests> ManifestFrom(const Request& request) {
  ASSIGN_OR_RETURN(const std::vector<Content> contents, ContentsOf(request, "manifest"));
  Manifests manifests;
  for (const auto& [name, text] : contents) {
    RETURN_IF_ERROR(InContext(name, ReadManifests(text, manifests)));
  }
  if (manifests.submissions.size() != 1) {
    return BadInput(
        fmt::format("--manifest: it holds {} jobs", manifests.submissions.size()),
        "Give one Job, JobSet, RayJob, Kubeflow job, Notebook, Deployment, StatefulSet, Pod or Workload. "
        "For several, use `gpuplan simulate --submit`.");
  }
  RETURN_IF_ERROR(CheckSubmittedPods(manifests));
  return manifests;
}

// As with kubectl, objects that name no namespace go to that of -n or of the context.
void MoveToNamespace(const std::string& ns, Manifests& manifests) {
  const auto move = [&](auto& object) { object.meta.ns = object.meta.ns == "default" ? ns : object.meta.ns; };
  std::visit(move, manifests.submissions.front());
  ForEachListMember(
      [&](const char* /*name*/, auto list) { std::ranges::for_each(manifests.setup.*list, move); });
  manifests.setup.Normalize();
}

Result<std::string> NamespaceFrom(const Values& values) {
  if (values.Given("workload") == values.Given("manifest")) {
    return BadInput(values.Given("manifest") ? "a job and --manifest cannot be mixed" : "no job was named",
                    "Write `gpuplan explain job/train -n NAMESPACE`, or give a job that is not submitted yet "
                    "with --manifest. `gpuplan quota` lists the jobs that wait.");
  }
  std::string ns = values.Text("namespace");
  if (ns.empty() || IsNamespaceName(ns)) return ns;
  return BadInput(fmt::format("--namespace: \"{}\" is not the name of one", Excerpt(ns)),
                  "Give the job's namespace.");
}

Answer AnswerWith(Answer answer, Explanation explanation, const Request& request, Notes& notes) {
  ExplainResult made{std::move(explanation)};
  made.confidence = NoteCaveats(made.explanation.caveats, *answer.fleet, notes);
  made.simulate = ProgramName() + " simulate" + request.source_flags;
  if (answer.fleet->clusters.size() > 1 || request.values.Given("cluster")) {
    made.simulate += " --cluster " + ShellQuote(notes.Cluster());
  }
  if (made.explanation.standing.state == Standing::State::kNew) {
    made.simulate +=
        " --submit " + (request.reads_files ? ShellQuote(request.values.Text("manifest")) : "job.yaml");
  }
  Append(answer.notes, notes.Take());
  answer.findings = made.explanation.findings;
  const auto result = std::make_shared<const ExplainResult>(std::move(made));
  answer.json = [=] { return ExplainJson(*result); };
  answer.table = [=] { return ExplainTable(*result); };
  answer.document = [=](const View& shown) { return ExplainDocument(*result, shown); };
  return answer;
}

Result<Answer> ExplainManifest(const Request& request, const std::string& given_ns) {
  ASSIGN_OR_RETURN(Manifests manifests, ManifestFrom(request));
  const std::string own_ns = JobIn(manifests.submissions.front()).meta.ns;
  if (!given_ns.empty() && own_ns != "default" && own_ns != given_ns) {
    return BadInput(fmt::format("--manifest: it is for the namespace {}", Excerpt(own_ns)),
                    "Leave -n out, or correct one of them.");
  }
  Needs needs = NeedsOfQueues(std::chrono::hours(24));
  needs.home = own_ns != "default" ? own_ns : given_ns;
  ASSIGN_OR_RETURN(const auto fleet, request.load(needs));
  Answer answer{.fleet = fleet};
  ASSIGN_OR_RETURN(const ClusterView* view, ClusterToSimulate(*fleet, answer.notes));
  MoveToNamespace(needs.home->empty() ? view->inputs.usual_namespace : *needs.home, manifests);
  Notes notes(view->inputs.name);
  const Scene scene(*view, request.settings, fleet->clock, std::move(manifests), notes);
  return AnswerWith(std::move(answer), ExplainJob(scene.parties.back(), scene, notes), request, notes);
}

Result<Answer> RunExplain(const Request& request) {
  ASSIGN_OR_RETURN(const std::string given_ns, NamespaceFrom(request.values));
  if (request.values.Given("manifest")) return ExplainManifest(request, given_ns);
  ASSIGN_OR_RETURN(const AskedName typed, ParseAskedName(request.values.Text("workload")));
  Needs needs = NeedsOfQueues(std::chrono::hours(24));
  needs.home = given_ns;
  ASSIGN_OR_RETURN(const auto fleet, request.load(needs));
  ASSIGN_OR_RETURN(const Whereabouts found, Locate(typed, given_ns, *fleet));
  ASSIGN_OR_RETURN(const AskedName asked, WithItsKind(typed, found));
  Notes notes(found.view->inputs.name);
  const Scene scene(*found.view, request.settings, fleet->clock, {}, notes);
  return AnswerWith({.fleet = fleet}, ExplainJob(FindParty(asked, found.ns, scene), scene, notes), request,
                    notes);
}

}  // namespace

std::string ExplainResult::CommandFor(const Remedy& remedy) const {
  std::string flags;
  for (const QuotaFigure& each : remedy.quotas) {
    flags += " --set-quota " + ShellQuote(each.Address() + "=" + AmountText(each.resource, each.amount));
  }
  if (remedy.kind == Remedy::Kind::kAddNodes) {
    flags = " --add-nodes " + ShellQuote(fmt::format("{}={}", remedy.name, remedy.count.value_or(0)));
  }
  return flags.empty() ? "" : simulate + flags;
}

Command ExplainCommand() {
  std::vector<Parameter> parameters =
      InGroup("Job", {{.name = "workload",
                       .value_name = "[KIND/]NAME",
                       .help = "Anything that owns pods or a Workload, such as job/train",
                       .remote = true,
                       .is_positional = true},
                      {.name = "namespace",
                       .value_name = "NAME",
                       .help = "The job's namespace; by default the context's",
                       .letter = 'n',
                       .remote = true},
                      {.name = "manifest",
                       .value_name = "PATH",
                       .help = "In place of a name, a job that is not submitted yet",
                       .remote = true,
                       .is_content = true}});
  Append(parameters, FilterParameters({"cluster"}));
  return {.name = "explain",
          .kind = "Explanation",
          .summary = "Why a job waits, or whether it would start, and what would help",
          .examples = {"gpuplan explain --demo jobset/pretrain-encoder -n nlp",
                       "gpuplan explain job/train -n vision", "gpuplan explain --manifest job.yaml"},
          .parameters = std::move(parameters),
          .long_lists = {"inTheWay", "ahead", "statements"},
          .outline = ExplainOutline(),
          .run = RunExplain,
          .is_answered_ahead = false};
}

}  // namespace gpuplan
