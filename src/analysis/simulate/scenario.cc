#include "analysis/simulate/scenario.h"

#include "analysis/simulate/edit.h"
#include "base/text.h"
#include "sched/kueue/from_job.h"
#include "sched/twin.h"

namespace gpuplan {
namespace {

kueue::ForeignUse ForeignUseIn(const std::vector<LiveJob>& jobs) {
  const auto has_domains = [](const kueue::PodSetAssignment& set) { return !set.domains.empty(); };
  kueue::ForeignUse foreign;
  for (const LiveJob& job : jobs) {
    if (job.workload != nullptr && job.workload->admission &&
        std::ranges::any_of(job.workload->admission->pod_sets, has_domains)) {
      continue;
    }
    for (const Pod* pod : job.pods) {
      if (!pod->IsBound()) continue;
      AddResources(foreign[pod->node], pod->requests);
      ++foreign[pod->node]["pods"];
    }
  }
  return foreign;
}

class Player {
 public:
  Player(Objects setup, const std::vector<LiveJob>& jobs)
      : setup_(std::move(setup)), foreign_(ForeignUseIn(jobs)), admitter_(setup_, foreign_) {
    for (const LiveJob& job : jobs) {
      if (job.workload != nullptr && !job.workload->finished) Add(*job.workload);
    }
    admitter_.Settle();
  }

  Result<StepResult> Play(const ScenarioStep& step, std::vector<Finding>& findings) {
    RETURN_IF_ERROR(Act(step));
    const kueue::Settled settled = admitter_.Settle();
    StepResult result{.action = step.action, .name = step.name, .settles = settled.circling.empty()};
    for (const kueue::Decision& decision : settled.decisions) {
      const std::string name = NameOfEntry(decision.workload);
      if (decision.eviction) {
        result.preempted.push_back({name, *decision.eviction, decision.by ? NameOfEntry(*decision.by) : ""});
      }
      if (!decision.eviction && !Has(result.admitted, name)) result.admitted.push_back(name);
    }
    std::ranges::stable_sort(result.preempted, {},
                             [](const StepResult::Preemption& each) { return std::tie(each.name, each.by); });
    for (const auto& [key, id] : unfinished_) {
      StepResult::Standing& standing = result.workloads.emplace_back(StepResult::Standing{NameOfEntry(id)});
      if (admitter_[id].HoldsQuota()) standing.admission = admitter_.AdmissionOf(id);
      if (!admitter_[id].HoldsQuota()) standing.reasons = admitter_.WhyWaiting(id);
    }
    if (!result.settles) {
      std::vector<std::string> names;
      names.reserve(settled.circling.size());
      for (const size_t id : settled.circling) names.push_back(NameOfEntry(id));
      const Finding cycle = CycleFinding(names, Severity::kRisk);
      if (std::ranges::count(findings, cycle.subject, &Finding::subject) == 0) findings.push_back(cycle);
    }
    return result;
  }

  [[nodiscard]] const Objects& Setup() const { return setup_; }

 private:
  void Add(const kueue::Workload& workload) {
    unfinished_[{workload.meta.name, workload.meta.ns}] =
        admitter_.Add(kueue::WithDefaultRequests(workload, setup_));
    namespaces_[workload.meta.name].insert(workload.meta.ns);
  }

  [[nodiscard]] std::string NameOfEntry(size_t id) const {
    const kueue::Entry& entry = admitter_[id];
    return namespaces_.at(entry.name).size() > 1 ? entry.ns + "/" + entry.name : entry.name;
  }

  Status Submit(const Submission& submission) {
    const auto* given = std::get_if<kueue::Workload>(&submission);
    auto workloads = given != nullptr ? std::vector{*given} : kueue::WorkloadsFor(JobIn(submission), setup_);
    if (!workloads) {
      return BadInput("its priority class does not exist", "Add the class to the cluster's manifests.");
    }
    if (workloads->empty()) {
      return BadInput("Kueue does not manage this job", fmt::format("Give it the label {}.", kQueueLabel));
    }
    for (kueue::Workload& workload : *workloads) {
      if (unfinished_.contains({workload.meta.name, workload.meta.ns})) {
        return BadInput(fmt::format("\"{}\" exists already", Excerpt(workload.meta.name)),
                        "Finish it first, or give another name.");
      }
      Add(kueue::AsNew(std::move(workload)));
    }
    return Ok();
  }

  Status Finish(const std::string& name) {
    ASSIGN_OR_RETURN(const size_t id, TakeUnfinished(name, unfinished_));
    admitter_.Finish(id);
    return Ok();
  }

  Status Act(const ScenarioStep& step) {
    if (step.action == ScenarioStep::Action::kSubmit) return Submit(step.manifests.submissions.front());
    if (step.action == ScenarioStep::Action::kFinish) return Finish(step.name);
    ApplyManifests(step.manifests.setup, setup_);
    admitter_.Reconfigure(
        setup_, foreign_,
        step.manifests.setup.cluster_queues.empty() ? std::vector<std::string>() : std::vector{step.name});
    return Ok();
  }

  Objects setup_;
  kueue::ForeignUse foreign_;
  kueue::Admitter admitter_;
  Unfinished unfinished_;
  NameMap<std::set<std::string>> namespaces_;  // By workload name.
};

}  // namespace

Finding CycleFinding(const std::vector<std::string>& names, Severity severity) {
  return {"preemption-cycle", severity, JoinSome(names), {{"names", JoinSome(names)}}};
}

Result<size_t> TakeUnfinished(const std::string& name, Unfinished& unfinished) {
  const auto is_meant = [&](const auto& each) {
    return name == each.first.first || name == each.first.second + "/" + each.first.first;
  };
  if (std::ranges::count_if(unfinished, is_meant) != 1) {
    return BadInput(fmt::format("\"{}\" is not one unfinished workload", Excerpt(name)),
                    "Submit it first. If two share the name, write NAMESPACE/NAME.");
  }
  return unfinished.extract(std::ranges::find_if(unfinished, is_meant)).mapped();
}

Result<PlayedScenario> PlaySteps(const AdmissionScenario& scenario, const StepPlayer& play) {
  PlayedScenario played;
  size_t standings = 0;
  for (const ScenarioStep& step : scenario.steps) {
    const std::string place = fmt::format("step {}", played.steps.size() + 1);
    ASSIGN_OR_RETURN(played.steps.emplace_back(), InContext(place, play(step, played.findings)));
    standings += played.steps.back().workloads.size();
    if (standings > limits::kScenarioStandings) {
      return BadInput(fmt::format("{}: the steps so far list more than {} workloads in all", place,
                                  limits::kScenarioStandings),
                      "Give fewer steps.");
    }
  }
  return played;
}

Result<PlayedScenario> PlayScenario(const Objects& live, const AdmissionScenario& scenario) {
  if (live.HasVolcano() && live.cluster_queues.empty()) return PlayThroughVolcano(live, scenario);
  Objects setup = SetupOf(live);
  ApplyManifests({.kueue_configs = scenario.config}, setup);
  Player player(std::move(setup), LiveJobsOf(live));
  ASSIGN_OR_RETURN(PlayedScenario played,
                   PlaySteps(scenario, [&](const ScenarioStep& step, std::vector<Finding>& findings) {
                     return player.Play(step, findings);
                   }));
  std::vector<const Job*> work;
  for (const kueue::Workload& workload : live.kueue_workloads) {
    if (!workload.finished) work.push_back(&workload);
  }
  for (const ScenarioStep& step : scenario.steps) {
    for (const Submission& each : step.manifests.submissions) work.push_back(&JobIn(each));
  }
  played.caveats = KueueCaveats(player.Setup(), work);
  return played;
}

}  // namespace gpuplan
