#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analysis/status/ranking.h"
#include "analysis/waste/waste.h"
#include "commands/command.h"

namespace gpuplan::status {

struct AreaState {
  std::optional<Unjudged> unjudged;
  bool complete = true;
  int64_t findings = 0;
  Severity worst = Severity::kNormal;

  [[nodiscard]] std::optional<Severity> Risk() const {
    return unjudged && findings == 0 ? std::nullopt : std::optional(worst);
  }
};

// Every analysis of one reading of the clusters.
struct Picture {
  std::shared_ptr<const Fleet> fleet;
  std::string currency;
  bool prices_assumed = false;
  InventorySummary gpus;
  std::optional<int64_t> waiting_jobs;
  // Null where they could not be judged.
  std::shared_ptr<const Waste> waste;
  std::shared_ptr<const serving::Report> forecast;
  std::map<Area, AreaState> areas;
  std::vector<Matter> matters;
  std::vector<Note> notes;

  // Of the GPU-hours. Empty if many were not measured.
  [[nodiscard]] std::optional<double> BusyRatio() const;
  [[nodiscard]] std::optional<double> IdleCostPerMonth()
      const;  // A lower bound if the waste is not complete.
  [[nodiscard]] const PoolForecast* FirstToBreak() const;
};

// The command whose findings these are.
const Command& CommandOf(Area area);
// Those of status's own flags that it takes too.
std::vector<Parameter> SharedParameters(Area area);
std::vector<Parameter> StatusParameters();

Result<Picture> TakePicture(const Request& request);

}  // namespace gpuplan::status
