#pragma once

#include <string>
#include <vector>

#include "analysis/forecast/forecast.h"
#include "commands/command.h"

namespace gpuplan {

Json::Object ForecastJson(const Forecast& forecast);
std::string ForecastOutline();
DataTable ForecastTable(const Forecast& forecast);

// A question that the reader may ask next, and the command that answers it.
struct FollowUp {
  Message question;
  std::string command;
};
Document ForecastDocument(const Forecast& forecast, const std::vector<FollowUp>& follow_ups,
                          const View& view);

// The ranking in few columns, of at most `most` pools.
Table PoolRanking(const Forecast& forecast, size_t most);
// The summary, with the four tables under it.
std::vector<Section> KeyMetrics(const Forecast& forecast);
BarChart BreakingPoints(const Forecast& forecast);

}  // namespace gpuplan
