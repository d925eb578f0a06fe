#pragma once

#include "analysis/mig/candidates.h"
#include "analysis/mig/trial.h"

namespace gpuplan::mig {

// What else has to be seen to before the plan is carried out.
std::vector<Finding> PlanFindings(const ClusterPlan& plan, const std::vector<Stock>& stocks,
                                  const Candidates& candidates, const Trial& trial, const Objects& objects);

// Of the configurations that nodes are labelled with, those that can be written out again from their names.
UniformConfigs StandardConfigs(const Objects& objects);

}  // namespace gpuplan::mig
