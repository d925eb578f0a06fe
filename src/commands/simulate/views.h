#pragma once

#include <string>

#include "analysis/simulate/scenario.h"
#include "analysis/simulate/simulation.h"
#include "commands/command.h"

namespace gpuplan {

// Of a change or of a scenario. The parts of the other are empty.
struct SimulateResult {
  Simulation simulation;
  std::optional<std::vector<StepResult>> steps;
  Severity verdict = Severity::kNormal;
  Confidence confidence = Confidence::kHigh;
};

// Each as a sentence.
std::string SayReasons(const Reasons& reasons);

Json::Object SimulateJson(const SimulateResult& result);
std::string SimulateOutline();
DataTable SimulateTable(const SimulateResult& result);
Document SimulateDocument(const SimulateResult& result, const View& view);

}  // namespace gpuplan
