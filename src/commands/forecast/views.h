#pragma once

#include <string>
#include <vector>

#include "analysis/serving/report.h"
#include "commands/command.h"

namespace gpuplan {

// `charted` is the workload whose history was asked for, or null.
Json::Object ForecastJson(const serving::Report& report, const serving::Entry* charted);
std::string ForecastOutline();
DataTable ForecastTable(const serving::Report& report);

// What the workload method adds to those.
Json::Object VerdictFields(const PoolForecast& pool, const serving::Report& report);
Json TriedActionJson(const serving::TriedAction& action, const serving::Report& report);
Json::Object WorkloadFields(const serving::Report& report, const serving::Entry* charted);

Message RoleReason(const serving::Service& service);

template <typename Enum>
Json NameOrNull(const std::optional<Enum>& value) {
  return value ? Json(NameOf(*value)) : Json();
}

// A workload's load over time, in requests per second or else in busy replicas.
struct LoadChart {
  bool is_rate = false;
  std::vector<LoadSample> past;
  std::vector<TrendPoint> future;
  double peak = 0;
  double grown_peak = 0;
  // Where it breaks, by the cautious and the hopeful capacity, and where today's replicas are full.
  std::optional<double> limit;
  std::optional<double> hopeful_limit;
  std::optional<double> limit_with_actions;
  std::optional<double> capacity_now;
};
LoadChart LoadChartOf(const serving::Entry& entry);

// A question that the reader may ask next, and the command that answers it.
struct FollowUp {
  Message question;
  std::string command;
};
Document ForecastDocument(const serving::Report& report, const std::vector<FollowUp>& follow_ups,
                          const View& view);
Document WorkloadDocument(const serving::Report& report, const serving::Entry* charted,
                          const std::vector<FollowUp>& follow_ups, const View& view);

// The parts that both have.
Section FollowUpSection(const std::vector<FollowUp>& follow_ups);
Item LinearActionItem(const Action& action, const Forecast& forecast);
// The ranking in few columns, of at most `most` pools.
Table PoolRanking(const serving::Report& report, size_t most);
// The summary, with the four tables under it.
std::vector<Section> KeyMetrics(const serving::Report& report);
BarChart BreakingPoints(const Forecast& forecast);
Span BreaksCell(std::optional<double> breaks_at, Severity risk);

// The serving workloads with their limits, how to prepare them, and those that do not grow.
std::vector<Section> WorkloadTables(const serving::Report& report);

}  // namespace gpuplan
