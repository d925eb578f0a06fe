#include <array>
#include <cmath>

#include "base/numbers.h"
#include "commands/trend/views.h"
#include "report/words.h"

namespace gpuplan {
namespace {

using namespace std::chrono_literals;

// Three digits, since a forecast has no more, but never an exponent for a large load.
std::string TrendFigure(double load) {
  return load >= 100 ? AmountCell(load, 0).text : fmt::format("{:.3g}", load);
}

std::string TrendAmount(double load, const TrendReport& report) {
  return std::string(Trim(TrendFigure(load) + (report.unit == "%" ? "" : " ") + report.unit));
}

Paragraph TrendConclusion(const TrendReport& report) {
  const TrendPoint& peak = report.outlook.peak;
  const LoadGrid& history = report.history;
  const size_t count = std::min(history.steps.size(), history.StepsIn(std::max(report.horizon, kLoadDay)));
  std::string body = Say("trend.bound", {{"upper", TrendAmount(peak.upper, report)}});
  // With no pattern, one time is about as likely as another.
  if (report.patterns.daily == true || report.patterns.weekly == true) {
    body += " " + Say("trend.when", {{"time", peak.time}});
  }
  if (const std::optional<double> last = history.PeakOf(history.steps.size() - count, count)) {
    body += " " + Say("trend.last-peak",
                      {{"length", history.LengthOf(count)}, {"peak", TrendAmount(*last, report)}});
  }
  return {Say("trend.peak", {{"horizon", report.horizon}, {"peak", TrendAmount(peak.value, report)}}), body};
}

Paragraph TrendPatterns(const TrendReport& report) {
  const auto verdict = [](std::optional<bool> found) {
    if (!found) return Term{"word.unknown"};
    return Term{*found ? "trend.found" : "trend.not-found"};
  };
  const LoadPatterns& patterns = report.patterns;
  const char* growth = patterns.growth_per_day > 0 ? "trend.rising" : "trend.falling";
  return {.body = Say("trend.patterns",
                      {{"length", report.history.LengthOf(report.history.steps.size())},
                       {"step", report.history.step},
                       {"daily", verdict(patterns.daily)},
                       {"weekly", verdict(patterns.weekly)},
                       {"growth", Term{patterns.growth_per_day == 0 ? "trend.not-found" : growth}},
                       {"rate", Ratio{std::abs(patterns.growth_per_day)}}})};
}

// A week, or twice the horizon, and then the forecast.
BandChart TrendChart(const TrendReport& report) {
  const LoadGrid past = report.history.Before(
      report.history.steps.size(), report.history.StepsIn(std::max(7 * kLoadDay, 2 * report.horizon)));
  BandChart chart{.step = past.step,
                  .past_label = Say("trend.measured"),
                  .future_label = Say("trend.forecast"),
                  .band_label = Say("trend.upper")};
  for (size_t i = 0; i < past.steps.size(); ++i) {
    if (past.steps[i]) chart.past.push_back({past.TimeOf(i), past.steps[i]->max});
  }
  chart.future.reserve(report.outlook.points.size());
  for (const auto& [time, value, upper] : report.outlook.points) chart.future.push_back({time, value, upper});
  return chart;
}

// Round periods, of which there are at most eight, or a day each.
Duration TrendPeriodFor(const TrendReport& report) {
  for (const Duration period : std::array<Duration, 6>{15min, 30min, 1h, 3h, 6h, 12h}) {
    if (period >= report.outlook.step && period * 8 >= report.horizon) return period;
  }
  return kLoadDay;
}

// The bars stand in for the chart, which a terminal lacks.
Table TrendPeriods(const TrendReport& report, bool with_bars) {
  struct Period {
    Time start;
    Mean mean;
    double highest = 0;
    double upper = 0;
  };
  const Duration length = TrendPeriodFor(report);
  const Time first = report.outlook.points.front().time;
  std::vector<Period> periods;
  for (const TrendPoint& point : report.outlook.points) {
    const Time start = first + (point.time - first) / length * length;
    if (periods.empty() || periods.back().start != start) periods.push_back({start});
    Period& period = periods.back();
    period.mean.Add(point.value);
    period.highest = std::max(period.highest, point.value);
    period.upper = std::max(period.upper, point.upper);
  }
  Table table{{{Say("trend.from")},
               {Say("trend.mean"), true},
               {Say("trend.highest"), true},
               {Say("trend.upper"), true}}};
  if (with_bars) table.columns.push_back({"", false, 1});
  table.rows.reserve(periods.size());
  for (const Period& period : periods) {
    table.rows.push_back({{FormatTime(period.start), TrendFigure(period.mean.Value().value_or(0)),
                           TrendFigure(period.highest), TrendFigure(period.upper)}});
    if (!with_bars) continue;
    std::string bar;
    const double share = ShareOf(period.highest, report.outlook.peak.value).value_or(0);
    for (int64_t i = 0; i < std::llround(20 * share); ++i) bar += "▇";
    table.rows.back().cells.emplace_back(bar, Tone::kMuted);
  }
  return table;
}

std::vector<Block> TrendBacktest(const TrendReport& report) {
  if (!report.backtest) return {Paragraph{.body = Say("trend.no-backtest")}};
  const LoadBacktest& test = *report.backtest;
  Table table{{{Say("trend.method")},
               {Say("trend.peak-error"), true},
               {Say("trend.too-low"), true, 1},
               {"MASE", true}}};
  table.rows.reserve(test.scores.size());
  for (const LoadMethodScore& score : test.scores) {
    table.rows.push_back(
        {{Say(TermOf("load-method", score.method)),
          score.peak_error ? fmt::format("{:.1f}%", 100 * *score.peak_error) : UnknownCell(),
          PercentCell(score.too_low), score.mase ? fmt::format("{:.2f}", *score.mase) : UnknownCell()}});
  }
  const std::string summary = Say("trend.backtest-summary", {{"count", test.origins},
                                                             {"horizon", test.horizon},
                                                             {"length", test.tested},
                                                             {"coverage", PercentCell(test.coverage).text}});
  return {Paragraph{.body = summary}, std::move(table), Paragraph{.body = {Say("trend.mase"), Tone::kMuted}}};
}

}  // namespace

Document TrendDocument(const TrendReport& report, const View& view) {
  return {.title = Say("trend.title", {{"name", report.name}}),
          .sections = {{"",
                        {TrendConclusion(report), TrendPatterns(report), TrendChart(report),
                         TrendPeriods(report, view.brief)}},
                       {Say("trend.backtest"), TrendBacktest(report)}}};
}

}  // namespace gpuplan
