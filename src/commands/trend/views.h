#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/trend/backtest.h"
#include "analysis/trend/patterns.h"
#include "analysis/trend/trend.h"
#include "commands/command.h"

namespace gpuplan {

struct TrendReport {
  std::string name;
  std::string unit;
  Duration horizon{};
  LoadGrid history;
  LoadOutlook outlook;
  LoadPatterns patterns;
  std::optional<LoadBacktest> backtest;
};

std::string TrendOutline();
Json::Object TrendJson(const TrendReport& report);
DataTable TrendTable(const TrendReport& report);
Document TrendDocument(const TrendReport& report, const View& view);

}  // namespace gpuplan
