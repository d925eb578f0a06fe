#pragma once

#include <vector>

#include "analysis/simulate/simulation.h"
#include "sched/twin.h"

// Whether a job could start with the cluster to itself, and every pool at its limit. The twins must be empty.
namespace gpuplan {

struct LoneFit {
  std::optional<bool> fits;  // With all its pods. Empty if that cannot be told.
  bool in_part = false;
  Reasons reasons;
};
LoneFit TryAlone(const Submission& submission, Twin& twin);

// For each queue, the largest of its known jobs that could before the change and cannot after it. Outside
// the queues, a namespace stands for one.
std::vector<Finding> FindJobsShutOut(const Objects& live, Twin& before, Twin& after);

std::vector<Finding> FindHopelessSubmissions(const std::vector<Submission>& submissions, Twin& after);

// A finding about one job, whose evidence is a reason.
Finding FindingWithReason(std::string_view rule, Severity severity, std::string subject,
                          const Reasons& reasons, Arguments arguments);

}  // namespace gpuplan
