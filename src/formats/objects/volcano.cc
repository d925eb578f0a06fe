#include "formats/objects/volcano.h"

#include "base/text.h"
#include "formats/objects/fields.h"
#include "formats/objects/jobs.h"
#include "formats/objects/pod_spec.h"

namespace gpuplan {
namespace {

// Controllers write the keys of ResourceQuotas there too, which the scheduler passes over.
Result<Resources> DecodeQueueResources(JsonView map) {
  ASSIGN_OR_RETURN(Resources resources, DecodeResources(map));
  std::erase_if(resources, [](const auto& entry) {
    const std::string& name = entry.first;
    return name == "pods" || name.starts_with("requests.") || name.starts_with("limits.") ||
           name.starts_with("count/");
  });
  return resources;
}

std::optional<volcano::Nearness> DecodeNearness(JsonView json) {
  if (!json.IsObject()) return std::nullopt;
  return volcano::Nearness{json["mode"].String() != "soft", Int32In(json["highestTierAllowed"]),
                           json["highestTierName"].Text()};
}

// The fields that a PodGroup, a vcjob and Kubeflow's schedulingPolicy spell alike.
volcano::GroupSpec GroupSpecIn(JsonView spec) {
  volcano::GroupSpec group{.priority_class = spec["priorityClassName"].Text(),
                           .nearness = DecodeNearness(spec["networkTopology"])};
  if (!spec["queue"].Text().empty()) group.queue = spec["queue"].Text();
  return group;
}

Result<volcano::SubGroupPolicy> DecodeSubGroupPolicy(JsonView json) {
  volcano::SubGroupPolicy policy{.pods = DecodeSelector(json["labelSelector"]).value_or(LabelSelector()),
                                 .keys = json["matchLabelKeys"].Texts(),
                                 .nearness = DecodeNearness(json["networkTopology"])};
  ASSIGN_OR_RETURN(policy.size, DecodeCount(json, "subGroupSize", 1));
  ASSIGN_OR_RETURN(policy.min_groups, DecodeCount(json, "minSubGroups", 0));
  return policy;
}

// Replaces the job's last pod set by one for each partition.
Status Partition(JsonView json, volcano::GroupSpec& group, Job& job) {
  PodSet whole = std::move(job.pod_sets.back());
  job.pod_sets.pop_back();
  volcano::SubGroupPolicy policy{.pods = {{{std::string(volcano::kTaskLabel), "In", {whole.name}}}},
                                 .keys = {std::string(volcano::kPartitionLabel)},
                                 .nearness = DecodeNearness(json["networkTopology"])};
  ASSIGN_OR_RETURN(policy.size, DecodeCount(json, "partitionSize", 0));
  ASSIGN_OR_RETURN(policy.min_groups, DecodeCount(json, "minPartitions", 0));
  ASSIGN_OR_RETURN(const int64_t partitions, DecodeCount(json, "totalPartitions", 0));
  if (whole.count == 0 || partitions * policy.size != std::exchange(whole.count, policy.size)) {
    return BadInput("its replicas are not totalPartitions times partitionSize");
  }
  for (int64_t i = 0; i < partitions; ++i) {
    job.pod_sets.emplace_back(whole).labels.Add(volcano::kPartitionLabel, std::to_string(i));
  }
  group.subgroups.push_back(std::move(policy));
  return Ok();
}

Status AddTask(JsonView task, const std::string& name, JsonView object, volcano::GroupSpec& group, Job& job) {
  ASSIGN_OR_RETURN(const int64_t replicas, DecodeCount(task, "replicas", 0));
  RETURN_IF_ERROR(AddPodSet(name, replicas, task["template"], job));
  PodSet& pods = job.pod_sets.back();
  pods.labels = WithLabel(pods.labels, volcano::kTaskLabel, name);
  PodSpec spec = *pods.spec;
  if (spec.scheduler.empty()) spec.scheduler = object["spec"]["schedulerName"].Text();
  if (spec.scheduler.empty()) spec.scheduler = volcano::kSchedulerName;
  if (spec.priority_class.empty()) spec.priority_class = group.priority_class;
  spec.is_unevictable |= IsUnevictable(object["metadata"]);
  pods.spec = std::make_shared<const PodSpec>(std::move(spec));
  int64_t least = replicas;
  if (const JsonView partitions = task["partitionPolicy"]) {
    RETURN_IF_ERROR(Partition(partitions, group, job));
    const volcano::SubGroupPolicy& policy = group.subgroups.back();
    if (policy.min_groups > 0) least = policy.min_groups * policy.size;
  }
  ASSIGN_OR_RETURN(least, DecodeCount(task, "minAvailable", least));
  if (least > replicas) return BadInput("its minAvailable is above its replicas");
  group.min_tasks.push_back({name, least});
  return Ok();
}

// Kubeflow's and Ray's operators make the PodGroup themselves, and wait for it.
std::optional<volcano::GroupSpec> GroupOfOperator(const Job& job, JsonView object, bool names_volcano) {
  if (job.kind.starts_with("Ray")) {
    const Labels& labels = job.meta.labels;
    const std::string_view queue = labels["volcano.sh/queue-name"];
    if (!names_volcano && queue.empty() && labels["ray.io/scheduler-name"] != volcano::kSchedulerName)
      return {};
    return volcano::GroupSpec{.queue = std::string(queue.empty() ? volcano::kDefaultQueue : queue),
                              .priority_class = std::string(labels["ray.io/priority-class-name"]),
                              .delays_pods = false};
  }
  const JsonView policy = object["spec"]["runPolicy"]["schedulingPolicy"];
  if (!names_volcano && (!policy["queue"] || job.meta.labels.Find(kQueueLabel))) return {};
  volcano::GroupSpec group = GroupSpecIn(policy);
  group.priority_class = policy["priorityClass"].Text();
  group.min_member = Int32In(policy["minAvailable"]);
  if (const auto stated = DecodeQueueResources(policy["minResources"]); stated && !stated->empty()) {
    group.min_resources = *stated;
  }
  return group;
}

}  // namespace

Status DecodeVolcanoQueue(JsonView json, Objects& objects) {
  const JsonView spec = json["spec"];
  volcano::Queue queue{.parent = spec["parent"].Text(),
                       .reclaimable = spec["reclaimable"].Boolean() != false,
                       .created = ParseTime(json["metadata"]["creationTimestamp"].String())};
  if (queue.parent == volcano::kRootQueue) queue.parent.clear();
  ASSIGN_OR_RETURN(queue.meta, DecodeMetadata(json["metadata"], false));
  ASSIGN_OR_RETURN(queue.weight, DecodeCount(spec, "weight", 1));
  queue.weight = std::max<int64_t>(1, queue.weight);
  ASSIGN_OR_RETURN(queue.priority, DecodeCount(spec, "priority", 0));
  ASSIGN_OR_RETURN(queue.guarantee,
                   InContext("guarantee", DecodeQueueResources(spec["guarantee"]["resource"])));
  ASSIGN_OR_RETURN(queue.deserved, InContext("deserved", DecodeQueueResources(spec["deserved"])));
  ASSIGN_OR_RETURN(queue.capability, InContext("capability", DecodeQueueResources(spec["capability"])));
  if (const std::string state = json["status"]["state"].Text(); !state.empty()) {
    ASSIGN_OR_RETURN(queue.state, InContext("state", ParseName<volcano::QueueState>(state)));
  }
  objects.volcano_queues.push_back(std::move(queue));
  return Ok();
}

Status DecodePodGroup(JsonView json, Objects& objects) {
  const JsonView given = json["spec"];
  volcano::PodGroup group{.spec = GroupSpecIn(given),
                          .created = ParseTime(json["metadata"]["creationTimestamp"].String())};
  volcano::GroupSpec& spec = group.spec;
  spec.sums_resources = spec.delays_pods = false;
  ASSIGN_OR_RETURN(group.meta, DecodeMetadata(json["metadata"], true));
  ASSIGN_OR_RETURN(spec.min_member, DecodeCount(given, "minMember", 0));
  for (const auto& [task, count] : given["minTaskMember"].Members()) {
    spec.min_tasks.push_back({std::string(task), Int32In(count).value_or(0)});
  }
  if (given["minResources"]) {
    ASSIGN_OR_RETURN(spec.min_resources,
                     InContext("minResources", DecodeQueueResources(given["minResources"])));
  }
  for (const JsonView policy : given["subGroupPolicy"].Elements()) {
    ASSIGN_OR_RETURN(spec.subgroups.emplace_back(), DecodeSubGroupPolicy(policy));
  }
  if (const std::string phase = json["status"]["phase"].Text(); !phase.empty()) {
    ASSIGN_OR_RETURN(group.phase, InContext("phase", ParseName<volcano::Phase>(phase)));
  }
  objects.pod_groups.push_back(std::move(group));
  return Ok();
}

Status DecodeHyperNode(JsonView json, Objects& objects) {
  volcano::HyperNode hyper{.tier_name = json["spec"]["tierName"].Text()};
  ASSIGN_OR_RETURN(hyper.meta, DecodeMetadata(json["metadata"], false));
  ASSIGN_OR_RETURN(hyper.tier, DecodeCount(json["spec"], "tier", 0));
  for (const JsonView member : json["spec"]["members"].Elements()) {
    const JsonView selector = member["selector"];
    const bool is_node = member["type"].String() != "HyperNode";
    if (const JsonView name = selector["exactMatch"]["name"]) {
      (is_node ? hyper.nodes : hyper.children).push_back(name.Text());
    } else if (const JsonView pattern = selector["regexMatch"]["pattern"]; pattern && is_node) {
      hyper.node_patterns.push_back(pattern.Text());
    } else if (const auto labels = DecodeSelector(selector["labelMatch"]); labels && is_node) {
      hyper.node_selectors.push_back(*labels);
    }
  }
  objects.hypernodes.push_back(std::move(hyper));
  return Ok();
}

bool IsVolcanoJob(std::string_view kind, JsonView object) {
  return kind == "Job" && object["apiVersion"].String().starts_with("batch.volcano.sh/");
}

Status DecodeVolcanoTasks(JsonView object, Job& job) {
  const JsonView spec = object["spec"];
  volcano::GroupSpec group = GroupSpecIn(spec);
  int64_t of_tasks = 0;
  for (const JsonView task : spec["tasks"].Elements()) {
    const std::string name =
        task["name"] ? task["name"].Text() : fmt::format("default{}", group.min_tasks.size());
    RETURN_IF_ERROR(
        InContext(fmt::format("task \"{}\"", Excerpt(name)), AddTask(task, name, object, group, job)));
    of_tasks += group.min_tasks.back().count;
  }
  ASSIGN_OR_RETURN(const int64_t stated, DecodeCount(spec, "minAvailable", 0));
  if (stated > PodsIn(job)) return BadInput("its minAvailable is above the replicas of all its tasks");
  group.min_member = stated > 0 ? stated : of_tasks;
  job.group = std::move(group);
  return Ok();
}

std::optional<volcano::GroupSpec> GroupMadeFor(const Job& job, JsonView object) {
  const PodSpec& pod = *job.pod_sets.front().spec;
  if (!pod.pod_group.empty()) return std::nullopt;
  const bool names_volcano = pod.scheduler == volcano::kSchedulerName;
  if (job.kind == "RayCluster" || (job.kind.ends_with("Job") && job.kind != "Job")) {
    return GroupOfOperator(job, object, names_volcano);
  }
  if (!names_volcano) return std::nullopt;
  const JsonView annotations = object["metadata"]["annotations"];
  volcano::GroupSpec group{
      .min_member = Int32In(annotations["scheduling.volcano.sh/group-min-member"]).value_or(1),
      .priority_class = pod.priority_class,
      .delays_pods = false};
  for (const std::string& queue :
       {annotations["scheduling.volcano.sh/queue-name"].Text(), pod.volcano_queue}) {
    if (!queue.empty()) group.queue = queue;
  }
  return group;
}

}  // namespace gpuplan
