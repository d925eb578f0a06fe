#pragma once

#include <vector>

#include "analysis/serving/service.h"

// Which workloads serve, and what the user says about them.
namespace gpuplan::serving {

bool IsInScope(const Service& service, const std::string& cluster, const WorkloadScope& scope);

// Fills in what the rules state. They are in order of precision, so the last wins.
void ApplyRules(const std::vector<WorkloadRule>& rules, const std::string& cluster, Service& service);

// Before its role is assigned: false for jobs and notebooks.
bool MayServe(const Service& service);
void AssignRole(Service& service);

}  // namespace gpuplan::serving
