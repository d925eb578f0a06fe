#include "formats/objects/statements.h"

#include <span>

#include "base/text.h"
#include "formats/objects/fields.h"

namespace gpuplan {
namespace {

using StatementTopic = Statement::Topic;

constexpr size_t kLongestStatement = 600;

struct Phrase {
  std::string_view words;
  Blocker blocker;
};

// kube-scheduler gives each node's first refusal. A later filter's comes first here: that node passed the
// rest.
constexpr auto kSchedulerPhrases = std::to_array<Phrase>({
    {"cannot allocate all claims", Blocker::kCapacity},
    {"cannot align", Blocker::kTopology},
    {"match pod affinity", Blocker::kAffinity},
    {"anti-affinity", Blocker::kAffinity},
    {"topology spread", Blocker::kTopology},
    {"volume", Blocker::kVolume},
    {"insufficient ", Blocker::kCapacity},
    {"too many pods", Blocker::kCapacity},
    {"free ports", Blocker::kAffinity},
    {"taint", Blocker::kAffinity},
    {"node affinity/selector", Blocker::kAffinity},
    {"unschedulable", Blocker::kCapacity},
    {"no nodes available", Blocker::kCapacity},
    {"resourceclaim", Blocker::kConfiguration},
});

constexpr auto kKueuePhrases = std::to_array<Phrase>({

    {"to fit only", Blocker::kTopology},
    {"to fit any", Blocker::kTopology},
    {"insufficient ", Blocker::kQuota},
    {"no longer fits", Blocker::kQueueOrder},
    {"overlapping preemption", Blocker::kQueueOrder},
    {"podsready", Blocker::kQueueOrder},
    {"unavailable in clusterqueue", Blocker::kConfiguration},
    {"untolerated taint", Blocker::kAffinity},
    {"match node affinity", Blocker::kAffinity},
    {"topologyawarescheduling", Blocker::kConfiguration},
    {"requested level", Blocker::kConfiguration},
    {"doesn't exist", Blocker::kConfiguration},
    {"is inactive", Blocker::kConfiguration},
    {"is stopped", Blocker::kConfiguration},
    {"clusterqueue selector", Blocker::kConfiguration},
    {"validation failed", Blocker::kConfiguration},
    {"limitrange", Blocker::kConfiguration},
});

// A taint is quoted in braces, and may hold any word.
std::string WithoutTaints(std::string_view text) {
  std::string rest;
  bool is_inside = false;
  for (const char c : text) {
    is_inside = c == '{' || (is_inside && c != '}');
    if (!is_inside) rest += c;
  }
  return rest;
}

std::vector<Blocker> BlockersIn(std::string_view text, std::span<const Phrase> phrases) {
  const std::string lower = Lower(WithoutTaints(text.substr(0, text.find(" preemption: "))));
  std::vector<Blocker> blockers;
  for (const auto& [words, blocker] : phrases) {
    if (Contains(lower, words) && !Has(blockers, blocker)) blockers.push_back(blocker);
  }
  // A node that is down is refused for a taint.
  if (Contains(text, "{node.kubernetes.io/") && !Has(blockers, Blocker::kCapacity)) {
    blockers.insert(blockers.begin(), Blocker::kCapacity);
  }
  return blockers.empty() ? std::vector{Blocker::kUnknown} : blockers;
}

// Volcano counts a gang's pods as "Unschedulable" whatever holds them, and only then may say what does.
std::string_view WithoutGangSummary(std::string_view text) {
  if (!Contains(text, "pod group is ")) return text;
  return text.substr(std::min(text.find("Origin reason"), text.size()));
}

std::vector<Blocker> BlockersOf(StatementTopic topic, std::string_view reason, std::string_view text) {
  switch (topic) {
    case StatementTopic::kUnadmitted:
      return BlockersIn(text, kKueuePhrases);
    case StatementTopic::kUnscheduled:
      return BlockersIn(WithoutGangSummary(text), kSchedulerPhrases);
    case StatementTopic::kBackoff:
      return {Blocker::kQueueOrder};
    case StatementTopic::kCheck:
      return {Blocker::kAdmissionCheck};
    case StatementTopic::kUncreated:
      return {Contains(text, "exceeded quota") ? Blocker::kQuota : Blocker::kConfiguration};
    case StatementTopic::kRejected:
      return {reason == "TopologyAffinityError" ? Blocker::kTopology : Blocker::kStartup};
    case StatementTopic::kMount:
      return {Blocker::kVolume};
    case StatementTopic::kImage:
    case StatementTopic::kContainer:
    case StatementTopic::kNodeComing:
    case StatementTopic::kLaunchFailed:
      return {Blocker::kStartup};
    default:
      return {};
  }
}

// Kueue writes "(UID: x, ..." and kube-scheduler "by pod x on node".
std::string PreemptorIn(std::string_view text) {
  for (const std::string_view lead : {"(UID: ", "by pod "}) {
    if (!Contains(text, lead)) continue;
    text.remove_prefix(text.find(lead) + lead.size());
    return std::string(text.substr(0, text.find_first_of(",) ")));
  }
  return "";
}

Statement Stated(StatementTopic topic, std::string_view reason, std::string_view text, JsonView time) {
  return {topic,
          Excerpt(reason),
          Excerpt(text, kLongestStatement),
          topic == StatementTopic::kPreempted ? PreemptorIn(text) : "",
          BlockersOf(topic, reason, text),
          ParseTime(time.String())};
}

Statement OfCondition(StatementTopic topic, JsonView condition) {
  return Stated(topic, condition["reason"].String(), condition["message"].String(),
                condition["lastTransitionTime"]);
}

JsonView ConditionOf(JsonView object, std::string_view type) {
  for (const JsonView condition : object["status"]["conditions"].Elements()) {
    if (condition["type"].String() == type) return condition;
  }
  return {};
}

void AddContainers(JsonView statuses, Statements& statements) {
  for (const JsonView container : statuses.Elements()) {
    const JsonView waiting = container["state"]["waiting"];
    const std::string_view reason = waiting["reason"].String();
    if (reason.empty()) continue;
    StatementTopic topic = Contains(reason, "Image") ? StatementTopic::kImage : StatementTopic::kContainer;
    if (reason == "ContainerCreating" || reason == "PodInitializing") topic = StatementTopic::kCreating;
    statements.push_back(Stated(topic, reason, waiting["message"].String(), {}));
  }
}

constexpr auto kEventTopics = std::to_array<std::pair<std::string_view, StatementTopic>>({
    {"FailedCreate", StatementTopic::kUncreated},
    {"FailedCreatePod", StatementTopic::kUncreated},
    {"FailedToCreateWorkerPod", StatementTopic::kUncreated},
    {"FailedToCreateHeadPod", StatementTopic::kUncreated},
    {"FailedScheduling", StatementTopic::kUnscheduled},
    {"FailedMount", StatementTopic::kMount},
    {"FailedAttachVolume", StatementTopic::kMount},
    {"FailedCreatePodSandBox", StatementTopic::kContainer},
    {"TriggeredScaleUp", StatementTopic::kNodeComing},
    {"Nominated", StatementTopic::kNodeComing},
    {"FailedScaleUp", StatementTopic::kLaunchFailed},
    {"InsufficientCapacityError", StatementTopic::kLaunchFailed},
    {"Preempted", StatementTopic::kPreempted},
    {"NotTriggerScaleUp", StatementTopic::kOther},
});

std::optional<StatementTopic> TopicOfEvent(JsonView event, std::string_view text) {
  const std::string_view reason = event["reason"].String();
  // Karpenter uses the scheduler's reason for its own failures, and also nominates nodes that exist.
  if (text.starts_with("Failed to schedule pod") ||
      (reason == "Nominated" && !Contains(text, "nodeclaim/"))) {
    return StatementTopic::kOther;
  }
  for (const auto& [name, topic] : kEventTopics) {
    if (name == reason) return topic;
  }
  return event["type"].String() == "Warning" ? std::optional(StatementTopic::kOther) : std::nullopt;
}

// A controller adds a suffix to its own name, and an indexed Job a number before that.
std::vector<std::string> MakersOf(std::string_view name) {
  const std::string_view stem = name.substr(0, name.rfind('-'));
  const size_t dash = stem.rfind('-');
  if (dash == std::string_view::npos || !ParseIndex(stem.substr(dash + 1))) return {std::string(stem)};
  return {std::string(stem), std::string(stem.substr(0, dash))};
}

JsonView FirstPresent(std::initializer_list<JsonView> fields) {
  const auto* found = std::ranges::find_if(fields, [](JsonView field) { return static_cast<bool>(field); });
  return found != fields.end() ? *found : JsonView();
}

}  // namespace

Statements PodStatements(JsonView pod) {
  Statements statements;
  const JsonView status = pod["status"];
  const std::string_view reason = status["reason"].String();
  if (status["phase"].String() == "Failed") {
    if (reason.starts_with("OutOf") || reason.ends_with("AdmissionError") ||
        reason == "TopologyAffinityError") {
      statements.push_back(Stated(StatementTopic::kRejected, reason, status["message"].String(), {}));
    }
    return statements;
  }
  const JsonView scheduled = ConditionOf(pod, "PodScheduled");
  if (scheduled["status"].Boolean() == false && scheduled["reason"].String() != "SchedulingGated") {
    statements.push_back(OfCondition(StatementTopic::kUnscheduled, scheduled));
    if (status["nominatedNodeName"]) statements.back().topic = StatementTopic::kPreempting;
  }
  AddContainers(status["initContainerStatuses"], statements);
  AddContainers(status["containerStatuses"], statements);
  return statements;
}

Statements WorkloadStatements(JsonView workload) {
  Statements statements;
  const JsonView reserved = ConditionOf(workload, "QuotaReserved");
  const JsonView evicted = ConditionOf(workload, "Evicted");
  // A victim that has not been tried again repeats why it was evicted.
  if (reserved["status"].Boolean() == false && reserved["message"].String() != evicted["message"].String() &&
      !reserved["message"].String().starts_with("Preempted")) {
    statements.push_back(OfCondition(StatementTopic::kUnadmitted, reserved));
    if (Contains(reserved["message"].String(), "Pending the preemption")) {
      statements.back().topic = StatementTopic::kPreempting;
    }
  }
  if (const JsonView until = workload["status"]["requeueState"]["requeueAt"];
      until && !workload["status"]["admission"]) {
    statements.push_back(Stated(StatementTopic::kBackoff, "Requeued", "requeueAt: " + until.Text(), until));
  }
  if (const JsonView preempted = ConditionOf(workload, "Preempted");
      preempted || evicted["reason"].String() == "Preempted") {
    statements.push_back(OfCondition(StatementTopic::kPreempted, preempted ? preempted : evicted));
  }
  if (evicted && !Contains(evicted["message"].String(), "Preempted")) {
    statements.push_back(OfCondition(StatementTopic::kEvicted, evicted));
  }
  for (const JsonView check : workload["status"]["admissionChecks"].Elements()) {
    const std::string_view state = check["state"].String();
    if (state == "Ready" || (state == "Pending" && !workload["status"]["admission"])) continue;
    statements.push_back(
        Stated(StatementTopic::kCheck, state, check["message"].String(), check["lastTransitionTime"]));
    statements.back().about = check["name"].Text();
  }
  return statements;
}

Statements NodeClaimStatements(JsonView claim) {
  const JsonView launched = ConditionOf(claim, "Launched");
  if (!launched || launched["status"].Boolean() == true ||
      Has(std::array{"", "AwaitingReconciliation"}, launched["reason"].String())) {
    return {};
  }
  return {OfCondition(StatementTopic::kLaunchFailed, launched)};
}

// Both API groups of Events are read.
Status DecodeEvent(JsonView json, Objects& objects) {
  const std::string_view text = FirstPresent({json["message"], json["note"]}).String();
  const std::optional<StatementTopic> topic = TopicOfEvent(json, text);
  const JsonView regarding = FirstPresent({json["involvedObject"], json["regarding"]});
  if (!topic || !regarding || !json["metadata"]["name"]) return Ok();
  ASSIGN_OR_RETURN(Metadata meta, DecodeMetadata(json["metadata"], true));
  const JsonView time = FirstPresent({json["series"]["lastObservedTime"], json["lastTimestamp"],
                                      json["deprecatedLastTimestamp"], json["eventTime"],
                                      json["metadata"]["creationTimestamp"]});
  objects.events.push_back(
      {std::move(meta),
       {regarding["apiVersion"].Text(), regarding["kind"].Text(), regarding["name"].Text()},
       Stated(*topic, json["reason"].String(), text, time),
       MakersOf(regarding["name"].String())});
  return Ok();
}

}  // namespace gpuplan
