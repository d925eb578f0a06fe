#pragma once

#include <array>
#include <string>
#include <vector>

#include "analysis/inventory.h"
#include "analysis/quota/quota_report.h"
#include "analysis/serving/report.h"

// The findings of every analysis, with what `status` needs to know of each. docs/status.md has the rules.
namespace gpuplan::status {

// In the order in which ties are decided.
enum class Area { kFaults, kForecast, kQueues, kWaste, kSetup, kCpu };
constexpr auto NamesOf(Area) { return std::array{"faults", "forecast", "queues", "waste", "setup", "cpu"}; }

struct Concern {
  Area area = Area::kFaults;
  Finding finding;
  std::vector<Message> actions;  // That the forecast has tried, and recommends.
};

// Whether it says that one node takes no pods.
bool TakesNodeOut(const Finding& finding);

// A GPU that is faulty, hung or on such a node costs its price, and does no work.
std::vector<Finding> WithLostGpusPriced(std::vector<Finding> findings, const std::vector<Incident>& incidents,
                                        const std::vector<ClusterView>& clusters, const PriceList& prices,
                                        Notes& notes);

// Those of the report, and one for each job that has waited long and is in none of them.
std::vector<Finding> QueueFindings(const QuotaReport& report);

std::vector<Finding> SetupFindings(const ClusterView& view, std::optional<Time> clock, Notes& notes);

std::vector<Message> ActionsFor(const Finding& finding, const serving::Report& report);

}  // namespace gpuplan::status
