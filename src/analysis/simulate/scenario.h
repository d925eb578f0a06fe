#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "model/change.h"
#include "model/finding.h"
#include "sched/caveats.h"
#include "sched/reason.h"

namespace gpuplan {

// The queues' state once a step has settled. A workload goes by its name, with its namespace if two share
// one.
struct StepResult {
  struct Preemption {
    std::string name;
    EvictionCause cause = EvictionCause::kInQueue;
    std::string by;
  };
  struct Standing {
    std::string name;
    std::optional<kueue::Admission> admission;
    Reasons reasons;
  };

  ScenarioStep::Action action = ScenarioStep::Action::kSubmit;
  std::string name;
  std::vector<std::string> admitted;
  std::vector<Preemption> preempted;
  std::vector<Standing> workloads;
  bool settles = true;
};

struct PlayedScenario {
  std::vector<StepResult> steps;
  std::vector<Finding> findings;
  std::vector<Caveat> caveats;
};

// Through Kueue, it is admission only: nodes count just for the flavors that have a topology. It is through
// Volcano where that alone has queues.
Result<PlayedScenario> PlayScenario(const Objects& live, const AdmissionScenario& scenario);
Result<PlayedScenario> PlayThroughVolcano(const Objects& live, const AdmissionScenario& scenario);

using StepPlayer = std::function<Result<StepResult>(const ScenarioStep&, std::vector<Finding>&)>;
Result<PlayedScenario> PlaySteps(const AdmissionScenario& scenario, const StepPlayer& play);

using Unfinished = std::map<std::pair<std::string, std::string>, size_t>;  // By name, then namespace.
// Removes the one that NAME or NAMESPACE/NAME means.
Result<size_t> TakeUnfinished(const std::string& name, Unfinished& unfinished);

Finding CycleFinding(const std::vector<std::string>& names, Severity severity);

}  // namespace gpuplan
