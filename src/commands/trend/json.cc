#include <span>

#include "commands/trend/views.h"

namespace gpuplan {
namespace {

Json TrendPointJson(const TrendPoint& point) {
  return Json::Object{{"time", FormatTime(point.time)}, {"value", point.value}, {"upper", point.upper}};
}

Json LoadStepJson(const LoadGrid& grid, size_t index) {
  const std::optional<LoadStep>& step = grid.steps[index];
  return Json::Object{{"time", FormatTime(grid.TimeOf(index))},
                      {"value", step ? Json(step->mean) : Json()},
                      {"max", step ? Json(step->max) : Json()}};
}

Json::Object LoadScoreJson(const LoadMethodScore& score) {
  return {{"method", NameOf(score.method)},
          {"peakError", score.peak_error},
          {"mase", score.mase},
          {"tooLowRatio", score.too_low}};
}

Json LoadBacktestJson(const LoadBacktest& test) {
  Json::Object json = LoadScoreJson(test.scores.front());
  Append(json, {{"horizonSeconds", ToSeconds(test.horizon)},
                {"origins", test.origins},
                {"testedSeconds", ToSeconds(test.tested)},
                {"coverage", test.coverage},
                {"upperRatio", test.bound_ratio},
                {"baselines", Json::ArrayOf(std::span(test.scores).subspan(1), LoadScoreJson)}});
  return json;
}

}  // namespace

std::string TrendOutline() {
  return R"(
    series: string, unit: string?, horizonSeconds stepSeconds historySeconds: number,
    peak: {time: string, value upper: number},
    patterns: {daily weekly: boolean?, growthPerDay: number},
    backtest: {
      method: string, peakError mase upperRatio: number?, origins: integer,
      tooLowRatio coverage horizonSeconds testedSeconds: number,
      baselines: [{method: string, peakError mase: number?, tooLowRatio: number}]}?,
    forecast: [{time: string, value upper: number}],
    history: [{time: string, value max: number?}])";
}

Json::Object TrendJson(const TrendReport& report) {
  const LoadGrid& history = report.history;
  return {{"series", report.name},
          {"unit", Json::OrNull(report.unit)},
          {"horizonSeconds", ToSeconds(report.horizon)},
          {"stepSeconds", ToSeconds(history.step)},
          {"historySeconds", ToSeconds(history.LengthOf(history.steps.size()))},
          {"peak", TrendPointJson(report.outlook.peak)},
          {"patterns", Json::Object{{"daily", report.patterns.daily},
                                    {"weekly", report.patterns.weekly},
                                    {"growthPerDay", report.patterns.growth_per_day}}},
          {"backtest", report.backtest ? LoadBacktestJson(*report.backtest) : Json()},
          {"forecast", Json::LazyArrayOf(report.outlook.points, TrendPointJson)},
          {"history",
           Json::LazyArray{history.steps.size(), [&history](size_t i) { return LoadStepJson(history, i); }}}};
}

DataTable TrendTable(const TrendReport& report) {
  DataTable table{{"time", "value", "upper"}};
  for (const TrendPoint& point : report.outlook.points) table.AddRow(TrendPointJson(point));
  return table;
}

}  // namespace gpuplan
