// A scenario played through Volcano, which has no admission apart from placement.

#include "analysis/simulate/edit.h"
#include "analysis/simulate/scenario.h"
#include "base/text.h"
#include "sched/twin.h"

namespace gpuplan {
namespace {

class VolcanoPlayer {
 public:
  explicit VolcanoPlayer(const Objects& live)
      : twin_(SetupOf(live), live, Twin::Start::kAsItIs, std::nullopt) {
    for (size_t id = 0; id < twin_.Jobs().size(); ++id) {
      if (twin_.Jobs()[id].group) Add(id);
    }
    twin_.Settle();
  }

  Result<StepResult> Play(const ScenarioStep& step, std::vector<Finding>& findings) {
    std::set<size_t> ran;
    for (const auto& [key, id] : unfinished_) {
      if (Runs(id)) ran.insert(id);
    }
    RETURN_IF_ERROR(Act(step));
    const Twin::Outcome outcome = twin_.Settle();
    StepResult result{.action = step.action, .name = step.name, .settles = outcome.circling.empty()};
    for (const Eviction& each : outcome.evictions) {
      result.preempted.push_back({NameOfId(each.job), each.cause, each.by ? NameOfId(*each.by) : ""});
    }
    std::ranges::stable_sort(result.preempted, {},
                             [](const StepResult::Preemption& each) { return std::tie(each.name, each.by); });
    std::erase_if(unfinished_,
                  [&](const auto& each) { return !twin_.Volcano().gangs.contains(each.second); });
    for (const auto& [key, id] : unfinished_) {
      result.workloads.push_back(StandingOfId(id));
      if (Runs(id) && !ran.contains(id)) result.admitted.push_back(NameOfId(id));
    }
    std::vector<std::string> circling;
    circling.reserve(outcome.circling.size());
    for (const size_t id : outcome.circling) circling.push_back(NameOfId(id));
    const Finding cycle = CycleFinding(circling, Severity::kRisk);
    if (!result.settles && std::ranges::count(findings, cycle.subject, &Finding::subject) == 0) {
      findings.push_back(cycle);
    }
    return result;
  }

  [[nodiscard]] const Objects& Setup() const { return twin_.Setup(); }

 private:
  void Add(size_t id) {
    const TwinJob& job = twin_.Jobs()[id];
    unfinished_[{job.name, job.ns}] = id;
    namespaces_[job.name].insert(job.ns);
  }

  // Without nodes, that is as far as being enqueued.
  [[nodiscard]] bool Runs(size_t id) const {
    const TwinJob& job = twin_.Jobs()[id];
    return twin_.StateOf(job) == TwinJob::State::kAdmitted || !job.pods.empty();
  }

  [[nodiscard]] std::string NameOfId(size_t id) const {
    const TwinJob& job = twin_.Jobs()[id];
    const auto* namespaces = FindOrNull(namespaces_, job.name);
    return namespaces != nullptr && namespaces->size() == 1 ? job.name : job.ns + "/" + job.name;
  }

  [[nodiscard]] StepResult::Standing StandingOfId(size_t id) const {
    const TwinJob& job = twin_.Jobs()[id];
    if (!job.group || !Runs(id)) return {NameOfId(id), std::nullopt, job.reasons};
    const int64_t pods = twin_.KnowsNodes() ? std::ssize(job.pods) : job.Lacking();
    return {NameOfId(id), kueue::Admission{job.group->spec.queue, {{"main", pods}}}};
  }

  Status Submit(const Submission& submission) {
    const Job& job = JobIn(submission);
    if (!std::holds_alternative<Job>(submission) || !volcano::MembershipOf(job, twin_.Setup())) {
      return BadInput("Volcano does not schedule this job", "Give its pods schedulerName: volcano.");
    }
    if (unfinished_.contains({job.meta.name, job.meta.ns})) {
      return BadInput(fmt::format("\"{}\" exists already", Excerpt(job.meta.name)),
                      "Finish it first, or give another name.");
    }
    pods_ += PodsIn(job);
    if (pods_ > limits::kSubmittedPods) {
      return BadInput(fmt::format("the jobs have more than {} pods", limits::kSubmittedPods),
                      "Submit fewer.");
    }
    twin_.Submit(job);
    Add(twin_.Jobs().size() - 1);
    return Ok();
  }

  Status Act(const ScenarioStep& step) {
    if (step.action == ScenarioStep::Action::kSubmit) return Submit(step.manifests.submissions.front());
    if (step.action == ScenarioStep::Action::kFinish) {
      ASSIGN_OR_RETURN(const size_t id, TakeUnfinished(step.name, unfinished_));
      twin_.End(id);
      return Ok();
    }
    Objects setup = twin_.Setup();
    ApplyManifests(step.manifests.setup, setup);
    twin_.Reconfigure(std::move(setup));
    return Ok();
  }

  Twin twin_;
  Unfinished unfinished_;
  NameMap<std::set<std::string>> namespaces_;  // By job name.
  int64_t pods_ = 0;
};

}  // namespace

Result<PlayedScenario> PlayThroughVolcano(const Objects& live, const AdmissionScenario& scenario) {
  VolcanoPlayer player(live);
  ASSIGN_OR_RETURN(PlayedScenario played,
                   PlaySteps(scenario, [&](const ScenarioStep& step, std::vector<Finding>& findings) {
                     return player.Play(step, findings);
                   }));
  played.caveats = VolcanoCaveats(player.Setup(), live, {});
  if (!live.Listed("Node")) played.caveats.push_back({Confidence::kMedium, {"caveat.no-nodes"}});
  return played;
}

}  // namespace gpuplan
