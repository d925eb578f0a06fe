#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/history.h"

namespace gpuplan {

// Facts that seldom change are read by the hour, and the rest at the ledger's step.
inline constexpr std::array kStepFacts = {Fact::kNodeCapacity, Fact::kNodeAllocatable, Fact::kNodeRequested,
                                          Fact::kNodeReady,    Fact::kNodeCordoned,    Fact::kPodRequests,
                                          Fact::kPodFinished};
inline constexpr std::array kActivitySignals = {Signal::kUtilization, Signal::kEngineActive};
inline constexpr std::array kFaultSignals = {Signal::kLastXid, Signal::kRowRemapFailure, Signal::kHealthy,
                                             Signal::kLost};

// Up to a day of a cluster's past. A window is read and booked a period at a time.
struct Period {
  Interval counted;  // The part of `range` that is this period's own.
  Range range;
  std::map<Signal, std::vector<Series>> signals;  // Faults have only the steps that show one.
  std::map<Fact, std::vector<FactSeries>> facts;
  bool memory_by_step = false;           // Otherwise by the hour.
  std::optional<Error> requests_unread;  // So it is unknown which GPUs were stranded.

  [[nodiscard]] const std::vector<Series>& Of(Signal signal) const;
  [[nodiscard]] const std::vector<FactSeries>& Of(Fact fact) const;
};

struct PeriodRequest {
  Interval counted;
  Duration step{};  // A coarser one is used if the samples are further apart.
  Interval window;
  Time clock;
  bool memory = false;
};

Result<Period> ReadPeriod(History& history, const PeriodRequest& request);

// Adds the owners and labels of pods in these namespaces, and `more`, over the period's range.
Status ReadPodFacts(History& history, const std::set<std::string>& namespaces, Period& period,
                    std::vector<Fact> more = {});

}  // namespace gpuplan
