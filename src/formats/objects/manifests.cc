#include "formats/objects/manifests.h"

#include "base/text.h"
#include "formats/json/reader.h"
#include "formats/objects/decode.h"
#include "formats/objects/fields.h"
#include "formats/objects/jobs.h"
#include "formats/objects/kueue.h"
#include "formats/objects/manifest_checks.h"
#include "formats/objects/scheduling.h"

namespace gpuplan {
namespace {

Status AddToSetup(const std::string& kind, JsonView object, Manifests& manifests) {
  const std::string about =
      fmt::format("{} \"{}\"", Excerpt(kind), Excerpt(object["metadata"]["name"].Text()));
  RETURN_IF_ERROR(InContext(about, CheckSpelling(kind, object)));
  Objects decoded;
  RETURN_IF_ERROR(DecodeObject(kind, object, Detail::kScheduling, decoded));
  RETURN_IF_ERROR(InContext(about, CheckKueueRules(decoded)));
  RETURN_IF_ERROR(InContext(about, CheckVolcanoRules(object, decoded)));
  if (!decoded.kueue_workloads.empty()) {
    manifests.submissions.emplace_back(std::move(decoded.kueue_workloads.front()));
    return Ok();
  }
  constexpr auto kAlsoRead = std::to_array<std::string_view>(
      {"Node", "Namespace", "ResourceQuota", "ResourceSlice", "ResourceClaim"});
  if (!IsSchedulingObject(kind, object) && !Has(kAlsoRead, kind) && decoded.kueue_configs.empty() &&
      decoded.volcano_configs.empty()) {
    if (!Has(manifests.ignored, kind)) manifests.ignored.push_back(kind);
    return Ok();
  }
  std::string name = kind;
  ForEachListMember([&](const char* /*list*/, auto list) {
    for (const auto& each : decoded.*list) name = ObjectName(kind, each.meta);
  });
  if (!decoded.volcano_configs.empty()) name += "/" + object["metadata"]["name"].Text();
  (Has(manifests.applied, name) ? manifests.repeated : manifests.applied).push_back(name);
  manifests.setup.Merge(std::move(decoded));
  return Ok();
}

// To Volcano, all the pods that name one PodGroup are one job.
void AddSubmission(Job job, Manifests& manifests) {
  const PodSpec& spec = *job.pod_sets.front().spec;
  const bool joins_group = spec.scheduler == volcano::kSchedulerName && !spec.pod_group.empty();
  for (Submission& each : joins_group ? std::span(manifests.submissions) : std::span<Submission>()) {
    Job* other = std::get_if<Job>(&each);
    if (other == nullptr || other->meta.ns != job.meta.ns ||
        other->pod_sets.front().spec->pod_group != spec.pod_group)
      continue;
    other->kind = "PodGroup";
    other->meta.name = spec.pod_group;
    return Append(other->pod_sets, std::move(job.pod_sets));
  }
  manifests.submissions.emplace_back(std::move(job));
}

Status AddManifest(JsonView object, Manifests& manifests) {
  if (object.IsArray() || object["items"].IsArray()) {
    for (const JsonView item : (object.IsArray() ? object : object["items"]).Elements()) {
      RETURN_IF_ERROR(AddManifest(item, manifests));
    }
    return Ok();
  }
  const std::string kind = object["kind"].Text();
  if (kind.empty()) {
    return BadInput("it is not an object with a kind", "Give Kubernetes manifests. Render a template first.");
  }
  if (!IsJobKind(kind)) return AddToSetup(kind, object, manifests);
  ASSIGN_OR_RETURN(
      Job job, InContext(fmt::format("{} \"{}\"", Excerpt(kind), Excerpt(object["metadata"]["name"].Text())),
                         DecodeJob(kind, object)));
  AddSubmission(std::move(job), manifests);
  return Ok();
}

template <typename T>
Result<T> WithRemedy(Result<T> result) {
  if (!result && result.error().remedy.empty()) {
    result.error().remedy = "Correct the manifest: a cluster would refuse it too.";
  }
  return result;
}

Result<ScenarioStep> DecodeStep(JsonView json) {
  const auto members = json.Members();
  if (members.size() != 1) return BadInput("it is not a map with one key", "Write submit, finish or apply.");
  const auto& [key, value] = members.front();
  ScenarioStep step;
  ASSIGN_OR_RETURN(step.action, ParseName<ScenarioStep::Action>(key));
  if (step.action == ScenarioStep::Action::kFinish) {
    step.name = value.Text();
    if (step.name.empty()) return BadInput("finish: it is not a name", "Write the name of a workload.");
    return step;
  }
  RETURN_IF_ERROR(WithRemedy(AddManifest(value, step.manifests)));
  const Manifests& read = step.manifests;
  const bool submits = step.action == ScenarioStep::Action::kSubmit;
  if (read.submissions.size() != (submits ? 1 : 0) || read.applied.size() != (submits ? 0 : 1)) {
    return BadInput(fmt::format("{} does not take this object", key),
                    "Submit one Workload or job, or apply one of Kueue's or Volcano's other objects.");
  }
  step.name = submits ? JobIn(read.submissions.front()).meta.name : value["metadata"]["name"].Text();
  return step;
}

}  // namespace

Status ReadManifests(std::string_view text, Manifests& manifests) {
  size_t documents = 0;
  return ReadDocuments(text, {.document = [&](JsonView document) {
                         return InContext(fmt::format("document {}", ++documents),
                                          WithRemedy(AddManifest(document, manifests)));
                       }});
}

Result<AdmissionScenario> ReadScenario(std::string_view text) {
  ASSIGN_OR_RETURN(const JsonDocument document, ParseDocument(text));
  const JsonView root = document.Root();
  const JsonView steps = root.IsArray() ? root : root["steps"];
  if (!steps.IsArray()) {
    return BadInput("it has no list of steps",
                    "Write `steps:`, and under it `- submit: MANIFEST` or `- finish: NAME`.");
  }
  AdmissionScenario scenario;
  if (root["config"]) {
    Objects objects;
    RETURN_IF_ERROR(InContext("config", DecodeKueueConfig(root["config"], objects)));
    scenario.config = std::move(objects.kueue_configs);
  }
  for (const JsonView step : steps.Elements()) {
    if (scenario.steps.size() == limits::kScenarioSteps) {
      return BadInput(fmt::format("it has more than {} steps", limits::kScenarioSteps), "Split it.");
    }
    const std::string place = fmt::format("step {}", scenario.steps.size() + 1);
    ASSIGN_OR_RETURN(scenario.steps.emplace_back(), InContext(place, DecodeStep(step)));
  }
  return scenario;
}

}  // namespace gpuplan
