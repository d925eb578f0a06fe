#include "analysis/queues/standing.h"

#include "analysis/simulate/fates.h"
#include "base/text.h"

namespace gpuplan {
namespace {

using StandingTopic = Statement::Topic;

// For a part of a job, and for one that the twin does not have.
void MeasureOwnPods(const Party& party, const Scene& scene, Standing& standing) {
  standing.pods = 0;
  standing.size = {};
  const auto add = [&](const SharedSpec& spec, int64_t count) {
    standing.pods += count;
    standing.size.Add(GpusOf(*ShapeOfPod(party.name.ns, {}, spec, scene.setup)), count);
  };
  for (const Pod* pod : party.pods) add(SpecOf(*pod), pod->finished ? 0 : 1);
  for (const ShortJob* controller : standing.pods == 0 ? party.controllers : std::vector<const ShortJob*>()) {
    for (const PodSet& pods : controller->pod_sets) add(pods.spec, pods.count);
  }
}

void MeasureStanding(const Party& party, const Scene& scene, Standing& standing) {
  Twin& twin = scene.AsItIs();
  Resources requests;
  for (const size_t id : party.in_twin) {
    const JobFate fate = SizeOf(twin.Jobs()[id], twin);
    if (standing.queue.empty()) standing.queue = fate.queue;
    standing.is_volcanos |= twin.Jobs()[id].group.has_value();
    standing.pods += fate.pods;
    standing.size.Add(fate.size);
    AddResources(requests, RequestsOf(twin.Jobs()[id], twin));
  }
  if (party.is_part || party.in_twin.empty()) MeasureOwnPods(party, scene, standing);
  standing.resource = GpuResourceIn(requests);
  standing.placed_pods = std::ranges::count_if(party.pods, &Pod::IsBound);
  standing.pods = std::max(standing.pods, standing.placed_pods);
}

Said* StillSaid(std::vector<Said>& said, std::initializer_list<StandingTopic> topics) {
  for (const StandingTopic topic : topics) {
    const auto found = std::ranges::find_if(
        said, [&](const Said& each) { return each.holds && each.statement.topic == topic; });
    if (found != said.end()) return &*found;
  }
  return nullptr;
}

void Block(Blocker blocker, Message summary, Standing& standing) {
  standing.starts = false;
  standing.blocker = blocker;
  standing.summary = std::move(summary);
}

void BlockAsSaid(const Said& said, Standing& standing) {
  const Statement& statement = said.statement;
  const bool has_many_causes =
      statement.topic == StandingTopic::kUnadmitted || statement.topic == StandingTopic::kUnscheduled;
  Block(statement.blockers.front(),
        {has_many_causes ? "blocked.by-cause" : "blocked.by-topic",
         {{"topic", TermOf("blocked", statement.topic)},
          {"cause", TermOf("cause", statement.blockers.front())},
          {"object", said.object},
          {"reason", statement.reason},
          {"name", statement.about},
          {"time", statement.at.value_or(Time())}}},
        standing);
}

// The cluster has fewer words than the twin: it knows nothing of scattered GPUs or of NUMA zones.
bool Means(Blocker said, const Reason& reason) {
  return said == reason.blocker ||
         (said == Blocker::kCapacity && reason.blocker == Blocker::kFragmentation) ||
         (said == Blocker::kTopology &&
          Has(std::array{"why.topology-full", "why.topology-small"}, reason.message.id));
}

void BlockAsTwin(Standing& standing) {
  const Reason& reason = standing.twin.reasons.front();
  Block(reason.blocker, reason.message, standing);
  standing.twin_knows = true;
}

// Of a job that the cluster has refused for want of quota or room.
void Reconcile(Said& said, Standing& standing) {
  const std::vector<Blocker>& causes = said.statement.blockers;
  const Reasons& reasons = standing.twin.reasons;
  if (reasons.empty()) {
    standing.disagree = standing.twin.starts == true;
    return BlockAsSaid(said, standing);
  }
  const auto is_meant = [&](Blocker cause) { return Means(cause, reasons.front()); };
  // Kueue does not try a workload that is behind the head of a strict queue, so its message is an old one.
  const bool is_untried =
      said.statement.topic == StandingTopic::kUnadmitted && reasons.front().message.id == "why.behind";
  said.holds = !is_untried;
  const bool sees_volume = causes.front() != Blocker::kVolume || is_meant(Blocker::kVolume);
  if (is_untried || causes.front() == Blocker::kUnknown ||
      (sees_volume && std::ranges::any_of(causes, is_meant))) {
    return BlockAsTwin(standing);
  }
  standing.disagree = true;
  BlockAsSaid(said, standing);
}

bool WantsRoom(const Standing& standing) {
  constexpr std::array kOfNodes = {Blocker::kCapacity, Blocker::kFragmentation, Blocker::kAffinity,
                                   Blocker::kTopology, Blocker::kUnknown};
  return standing.blocker && Has(kOfNodes, *standing.blocker);
}

void AllowForNewNodes(const Party& party, Standing& standing) {
  if (!WantsRoom(standing) || StillSaid(standing.said, {StandingTopic::kPreempting}) != nullptr) return;
  const Said* failed = StillSaid(standing.said, {StandingTopic::kLaunchFailed});
  const Said* coming = StillSaid(standing.said, {StandingTopic::kNodeComing});
  if (failed != nullptr && (coming == nullptr || coming->statement.at <= failed->statement.at)) {
    BlockAsSaid(*failed, standing);
  } else if (coming != nullptr) {
    BlockAsSaid(*coming, standing);
  } else if (standing.twin.starts_at_limit == true && standing.twin.new_nodes.empty() && !party.is_manifest) {
    Block(Blocker::kStartup, {"blocked.node-starting"}, standing);
  }
}

bool IsOver(const Party& party) {
  return !party.is_manifest && party.in_twin.empty() && party.controllers.empty() &&
         (party.is_at_rest || !party.pods.empty() || !party.workloads.empty()) &&
         std::ranges::all_of(party.pods, &Pod::finished) &&
         std::ranges::all_of(party.workloads, &kueue::Workload::finished);
}

bool LacksPods(const Party& party, const Scene& scene) {
  const auto is_unadmitted = [](const kueue::Workload* each) {
    return !each->finished && (!each->admission || each->awaits_checks);
  };
  const auto waits = [&](size_t id) {
    const TwinJob& job = scene.AsItIs().Jobs()[id];
    if (job.group) return !party.is_part && (job.is_podless || !job.lacks.empty());
    return job.workload && !job.workload->admission;
  };
  return party.is_manifest || !party.controllers.empty() ||
         std::ranges::any_of(party.pods, &Pod::IsPending) ||
         std::ranges::any_of(party.workloads, is_unadmitted) || std::ranges::any_of(party.in_twin, waits);
}

void Pass(Standing::State state, Message summary, Standing& standing) {
  standing.state = state;
  standing.starts = true;
  standing.summary = std::move(summary);
}

// The cluster has said nothing against it.
void TakeTwinsWord(const Party& party, Standing& standing) {
  if (!standing.twin.reasons.empty()) return BlockAsTwin(standing);
  if (standing.twin.starts != true) {
    standing.blocker = Blocker::kUnknown;
    standing.summary = {"standing.unknown"};
    return;
  }
  std::vector<std::string> victims;
  victims.reserve(standing.twin.evicts.size());
  for (const Evicted& each : standing.twin.evicts) victims.push_back(each.name.Text());
  if (!victims.empty()) {
    return Pass(standing.state, {"standing.preempts", {{"names", JoinSome(victims)}}}, standing);
  }
  Pass(standing.state, {party.is_manifest ? "standing.would-start" : "standing.about-to-start"}, standing);
}

void Decide(const Party& party, const Scene& scene, Standing& standing) {
  using enum Statement::Topic;
  const bool is_suspended = party.workloads.empty() && party.in_twin.empty() &&
                            std::ranges::any_of(party.controllers, &ShortJob::suspended);
  if (const Said* first = StillSaid(standing.said, {kBackoff, kPreempting, kImage, kMount})) {
    BlockAsSaid(*first, standing);
  } else if (Said* refused = StillSaid(standing.said, {kUnadmitted, kUncreated, kUnscheduled})) {
    Reconcile(*refused, standing);
  } else if (const Said* fault = StillSaid(standing.said, {kCheck, kRejected, kContainer})) {
    BlockAsSaid(*fault, standing);
  } else if (is_suspended) {
    Block(Blocker::kConfiguration, {"blocked.suspended"}, standing);
  } else if (IsOver(party)) {
    const bool has_failed = !party.pods.empty() && std::ranges::all_of(party.pods, &Pod::failed);
    Pass(Standing::State::kFinished, {has_failed ? "standing.failed" : "standing.finished"}, standing);
  } else if (LacksPods(party, scene) || standing.placed_pods == 0) {
    TakeTwinsWord(party, standing);
  } else if (StillSaid(standing.said, {kCreating}) != nullptr) {
    Pass(Standing::State::kStarting, {"standing.starting"}, standing);
  } else {
    Pass(Standing::State::kRunning, {"standing.running", {{"count", standing.placed_pods}}}, standing);
  }
}

// The jobs of anonymous namespaces have only aliases, which would tell a viewer nothing.
void LeaveOutStrangers(const ClusterInputs& inputs, Standing& standing) {
  for (Said& said : standing.said) {
    if (said.preemptor && inputs.IsAnonymous(said.preemptor->ns)) said.preemptor.reset();
  }
  const auto unname = [&](Message& message) {
    if (message.id != "why.behind") return;
    const std::string& name = std::get<std::string>(message.arguments.front().value);
    if (inputs.IsAnonymous(name.substr(0, name.find('/')))) message.id = "why.behind-stranger";
  };
  unname(standing.summary);
  for (Reason& reason : standing.twin.reasons) unname(reason.message);
  const size_t victims = standing.twin.evicts.size();
  if (std::erase_if(standing.twin.evicts,
                    [&](const Evicted& each) { return inputs.IsAnonymous(each.name.ns); }) > 0 &&
      standing.summary.id == "standing.preempts") {
    standing.summary = {"standing.preempts-strangers", {{"count", victims}}};
  }
}

}  // namespace

bool MayBeWaiting(const Party& party, const Scene& scene) {
  const auto is_troubled = [](const Pod* pod) { return !pod->finished && !pod->statements.empty(); };
  return LacksPods(party, scene) || std::ranges::any_of(party.pods, is_troubled);
}

Standing StandingOf(const Party& party, const Scene& scene, const Outlooks& outlooks) {
  Standing standing{.state = party.is_manifest ? Standing::State::kNew : Standing::State::kWaiting,
                    .twin = outlooks.Of(party)};
  standing.said = TestimonyOn(party, scene, standing.twin.pools);
  MeasureStanding(party, scene, standing);
  Decide(party, scene, standing);
  AllowForNewNodes(party, standing);
  LeaveOutStrangers(scene.view.inputs, standing);
  if (standing.state == Standing::State::kWaiting) standing.waited = scene.Since(party.WaitingSince());
  return standing;
}

}  // namespace gpuplan
