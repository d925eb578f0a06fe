#include "formats/objects/jobs.h"

#include "base/quantity.h"
#include "base/text.h"
#include "formats/objects/fields.h"
#include "formats/objects/pod_spec.h"
#include "formats/objects/volcano.h"

namespace gpuplan {
namespace {

// In the order of Kueue's pod sets.
constexpr auto kKubeflowRoles =
    std::to_array<std::string_view>({"Launcher", "Chief", "Master", "PS", "Worker", "Evaluator"});
constexpr auto kKubeflowKinds = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"PyTorchJob", "pytorchReplicaSpecs"},
    {"TFJob", "tfReplicaSpecs"},
    {"MPIJob", "mpiReplicaSpecs"},
    {"XGBoostJob", "xgbReplicaSpecs"},
    {"PaddleJob", "paddleReplicaSpecs"},
    {"JAXJob", "jaxReplicaSpecs"},
});

std::string_view ReplicaSpecsKey(std::string_view kind) {
  const auto* found = std::ranges::find(kKubeflowKinds, kind, [](const auto& entry) { return entry.first; });
  return found != kKubeflowKinds.end() ? found->second : "";
}

Result<int64_t> PodsAtOnce(JsonView job_spec) {
  ASSIGN_OR_RETURN(const int64_t parallelism, DecodeCount(job_spec, "parallelism", 1));
  const std::optional<int64_t> completions = Int32In(job_spec["completions"]);
  return std::clamp<int64_t>(completions.value_or(parallelism), 0, parallelism);
}

// A cluster refuses these, so they can only be mistakes in a manifest.
Status CheckContainers(JsonView spec) {
  if (!spec["containers"].At(0)) return BadInput("it has no containers");
  for (const JsonView container : spec["containers"].Elements()) {
    for (const auto& [side, amounts] : container["resources"].Members()) {
      for (const auto& [name, amount] : amounts.Members()) {
        if (!Contains(name, "/") || ParseQuantity(amount.Text(), 3).value_or(0) % 1000 == 0) continue;
        return BadInput(
            fmt::format("{} is {}, and must be an integer", Excerpt(name), Excerpt(amount.Text())));
      }
    }
  }
  return Ok();
}

Status AddReplicatedJobs(JsonView spec, Job& job) {
  for (const JsonView each : spec["replicatedJobs"].Elements()) {
    const JsonView job_spec = each["template"]["spec"];
    ASSIGN_OR_RETURN(const int64_t replicas, DecodeCount(each, "replicas", 1));
    ASSIGN_OR_RETURN(const int64_t pods, PodsAtOnce(job_spec));
    RETURN_IF_ERROR(AddPodSet(each["name"].Text(), replicas * pods, job_spec["template"], job));
    job.pod_sets.back().labels.Add("jobset.sigs.k8s.io/jobset-name", job.meta.name);
    job.pod_sets.back().labels.Add("jobset.sigs.k8s.io/replicatedjob-name", each["name"].Text());
  }
  return Ok();
}

Status AddBatchJob(JsonView object, Job& job) {
  RETURN_IF_ERROR(AddPodSet("main", PodsAtOnce(object["spec"]), object["spec"]["template"], job));
  PodSet& pods = job.pod_sets.back();
  for (const char* key : {"job-name", "batch.kubernetes.io/job-name"}) pods.labels.Add(key, job.meta.name);
  const std::optional<int64_t> least =
      Int32In(object["metadata"]["annotations"]["kueue.x-k8s.io/job-min-parallelism"]);
  if (least > 0 && least < pods.count) pods.min_count = least;
  return Ok();
}

Status AddRayCluster(JsonView spec, Job& job) {
  RETURN_IF_ERROR(AddPodSet("head", 1, spec["headGroupSpec"]["template"], job));
  for (const JsonView group : spec["workerGroupSpecs"].Elements()) {
    ASSIGN_OR_RETURN(const int64_t replicas, DecodeCount(group, "replicas", 1));
    ASSIGN_OR_RETURN(const int64_t hosts, DecodeCount(group, "numOfHosts", 1));
    RETURN_IF_ERROR(
        AddPodSet(group["groupName"].Text(), replicas * std::max<int64_t>(1, hosts), group["template"], job));
  }
  return Ok();
}

// By default, a small pod submits the job to its cluster.
Status AddRayJob(JsonView spec, Job& job) {
  RETURN_IF_ERROR(AddRayCluster(spec["rayClusterSpec"], job));
  if (spec["submissionMode"] && spec["submissionMode"].String() != "K8sJobMode") return Ok();
  if (spec["submitterPodTemplate"]) return AddPodSet("submitter", 1, spec["submitterPodTemplate"], job);
  const Container usual{.requests = {{"cpu", 500}, {"memory", 200 << 20}},
                        .limits = {{"cpu", 1000}, {"memory", 1 << 30}}};
  job.pod_sets.push_back(
      {.name = "submitter", .spec = std::make_shared<const PodSpec>(PodSpec{.containers = {usual}})});
  return Ok();
}

Status AddPodSets(JsonView object, Job& job) {
  const JsonView spec = object["spec"];
  if (job.kind == "Pod") return AddPodSet("main", 1, object, job);
  if (IsVolcanoJob(job.kind, object)) return DecodeVolcanoTasks(object, job);
  if (job.kind == "Job") return AddBatchJob(object, job);
  if (job.kind == "JobSet") return AddReplicatedJobs(spec, job);
  if (job.kind == "RayJob") return AddRayJob(spec, job);
  if (job.kind == "RayCluster") return AddRayCluster(spec, job);
  const std::string_view key = ReplicaSpecsKey(job.kind);
  if (key.empty()) return AddPodSet("main", DecodeCount(spec, "replicas", 1), spec["template"], job);
  for (const std::string_view role : kKubeflowRoles) {
    if (const JsonView replicas = spec[key][role]) {
      RETURN_IF_ERROR(
          AddPodSet(Lower(role), DecodeCount(replicas, "replicas", 1), replicas["template"], job));
    }
  }
  return Ok();
}

constexpr std::array kEndConditions = {"Complete", "Completed", "Succeeded", "Failed"};

bool HasEnded(JsonView object) {
  const auto holds = [&](const char* type) { return TrueCondition(object, type).IsObject(); };
  return std::ranges::any_of(kEndConditions, holds) ||
         Has(std::array{"Complete", "Failed"}, object["status"]["jobDeploymentStatus"].String()) ||
         Has(std::array{"Completed", "Failed", "Aborted", "Terminated"},
             object["status"]["state"]["phase"].String());
}

// Of the statuses that Volcano lists, the last of that phase.
std::optional<Time> PhaseTime(JsonView status, std::string_view phase) {
  std::optional<Time> time;
  for (const JsonView each : status["conditions"].Elements()) {
    if (each["status"].String() == phase) time = ParseTime(each["lastTransitionTime"].String());
  }
  return time;
}

// A JobSet tells of no start.
void AddRunTimes(JsonView object, Job& job) {
  const JsonView status = object["status"];
  const auto time_in = [](JsonView field) { return ParseTime(field.String()); };
  job.started = FirstOf(time_in(status["startTime"]), PhaseTime(status, "Running"));
  if (job.kind == "JobSet" && status && object["spec"]["suspend"].Boolean() != true)
    job.started = job.created;
  if (!job.finished) return;
  for (const JsonView time :
       {status["completionTime"], status["endTime"], status["state"]["lastTransitionTime"]}) {
    job.ended = FirstOf(job.ended, time_in(time));
  }
  for (const char* type : kEndConditions) {
    job.ended = FirstOf(job.ended, time_in(TrueCondition(object, type)["lastTransitionTime"]));
  }
}

}  // namespace

bool IsAtRest(std::string_view kind, JsonView object) {
  return HasEnded(object) || object["spec"]["replicas"].Integer() == 0 ||
         (kind == "CronJob" && object["spec"] && !object["status"]["active"].At(0));
}

void NoteFeature(Feature feature, bool is_used, std::vector<Feature>& features) {
  if (is_used && !Has(features, feature)) features.push_back(feature);
}

bool IsJobKind(std::string_view kind) {
  return Has(std::array{"Pod", "Job", "JobSet", "Deployment", "ReplicaSet", "StatefulSet", "RayJob",
                        "RayCluster", "Notebook"},
             kind) ||
         !ReplicaSpecsKey(kind).empty();
}

Result<PodSet> DecodePodSet(std::string name, int64_t count, JsonView pod_template, Job& job) {
  if (count > limits::kPodsPerSet) {
    return BadInput(fmt::format("it has more than {} pods", limits::kPodsPerSet));
  }
  ASSIGN_OR_RETURN(PodSpec spec, InContext("its pod template", DecodePodSpec(pod_template)));
  spec.node_name = pod_template["spec"]["nodeName"].Text();
  NoteFeature(Feature::kDeviceQuota, !spec.claims.empty(), job.features);
  PodSet pods{.name = std::move(name),
              .count = count,
              .labels = DecodeLabels(pod_template["metadata"]["labels"]),
              .spec = std::make_shared<const PodSpec>(std::move(spec))};
  const auto annotation = [&](std::string_view suffix) {
    return pod_template["metadata"]["annotations"][fmt::format("kueue.x-k8s.io/podset-{}", suffix)];
  };
  if (const JsonView level = annotation("required-topology")) {
    pods.topology = {TopologyMode::kRequired, level.Text()};
  } else if (const JsonView wish = annotation("preferred-topology")) {
    pods.topology = {TopologyMode::kPreferred, wish.Text()};
  } else if (annotation("unconstrained-topology").Boolean() == true) {
    pods.topology.mode = TopologyMode::kUnconstrained;
  }
  NoteFeature(Feature::kTopologySlices,
              annotation("slice-required-topology") || annotation("slice-required-topology-constraints"),
              job.features);
  NoteFeature(Feature::kPodSetGroups, annotation("group-name").IsScalar(), job.features);
  return pods;
}

Status AddPodSet(std::string name, Result<int64_t> count, JsonView pod_template, Job& job) {
  RETURN_IF_ERROR(count);
  RETURN_IF_ERROR(InContext("its pod template", CheckContainers(pod_template["spec"])));
  ASSIGN_OR_RETURN(PodSet pods, DecodePodSet(std::move(name), *count, pod_template, job));
  job.pod_sets.push_back(std::move(pods));
  return Ok();
}

std::optional<ShortJob> ShortOfPods(const Job& job, JsonView object) {
  const JsonView spec = object["spec"];
  const JsonView status = object["status"];
  ShortJob controller{job, Int32In(status[job.kind == "Job" ? "active" : "replicas"]).value_or(0),
                      spec["suspend"].Boolean() == true || spec["runPolicy"]["suspend"].Boolean() == true ||
                          object["metadata"]["annotations"]["kubeflow-resource-stopped"]};
  int64_t& wanted = controller.pod_sets.front().count;
  if (const int64_t done = Int32In(status["succeeded"]).value_or(0); done > 0) {
    wanted = std::min(wanted, Int32In(spec["completions"]).value_or(0) - done);
  }
  const bool is_leaving = job.finished || object["metadata"]["deletionTimestamp"];
  const bool says_it_runs = TrueCondition(object, "Running") || status["jobStatus"].String() == "RUNNING" ||
                            (job.kind == "Notebook" && status["readyReplicas"].Integer() > 0);
  return !is_leaving && !says_it_runs && controller.made < wanted ? std::optional(controller) : std::nullopt;
}

Result<Job> DecodeJob(std::string_view kind, JsonView object) {
  const JsonView metadata = object["metadata"];
  Job job{.kind = std::string(kind), .created = ParseTime(metadata["creationTimestamp"].String())};
  ASSIGN_OR_RETURN(job.meta, DecodeMetadata(metadata, true));
  RETURN_IF_ERROR(AddPodSets(object, job));
  if (job.pod_sets.empty()) return BadInput("it makes no pods");
  if (!job.group) job.group = GroupMadeFor(job, object);
  job.finished = HasEnded(object);
  AddRunTimes(object, job);
  NoteFeature(Feature::kExecutionTime, metadata["labels"]["kueue.x-k8s.io/max-exec-time-seconds"].IsScalar(),
              job.features);
  NoteFeature(Feature::kElasticJobs, metadata["annotations"]["kueue.x-k8s.io/elastic-job"].Boolean() == true,
              job.features);
  return job;
}

}  // namespace gpuplan
