#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "model/change.h"
#include "model/finding.h"
#include "sched/caveats.h"
#include "sched/reason.h"

namespace gpuplan {

// Kueue's state once a step has settled. A workload goes by its name, with its namespace if two share one.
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

// Admission only: as in Kueue, nodes count just for the flavors that have a topology.
Result<PlayedScenario> PlayScenario(const Objects& live, const AdmissionScenario& scenario);

Finding CycleFinding(const std::vector<std::string>& names, Severity severity);

}  // namespace gpuplan
