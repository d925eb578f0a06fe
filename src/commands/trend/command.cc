#include "commands/command.h"

#include "commands/common_parameters.h"
#include "commands/trend/input.h"
#include "commands/trend/views.h"
#include "sources/files/dumps.h"

namespace gpuplan {
namespace {

constexpr double kPoorTrendCoverage = 0.8;

Result<LoadGrid> TrendHistoryOf(const TrendInput& input, Notes& notes) {
  const std::vector<LoadSample>& samples = input.series.samples;
  const Duration silence = samples.empty() ? Duration() : input.origin - samples.back().time;
  if (silence > kLoadDay) {
    return Unavailable(
        fmt::format("the series ends {} before {}", FormatDuration(silence), FormatTime(input.origin)),
        fmt::format("Give newer samples, or --at {}.", FormatTime(samples.back().time)));
  }
  ASSIGN_OR_RETURN(LoadGrid grid, LoadGrid::Of(samples, input.origin));
  if (silence > grid.step + std::chrono::hours(1)) notes.Warn("trend.ends-early", {{"age", silence}});
  return grid;
}

void NoteTrendLimits(const TrendReport& report, Notes& notes) {
  const LoadGrid& history = report.history;
  const Duration length = history.LengthOf(history.steps.size());
  if (length < 7 * kLoadDay) notes.Warn("trend.under-a-week", {{"length", length}});
  if (report.horizon > length) notes.Warn("trend.far", {{"length", length}, {"horizon", report.horizon}});
  if (const size_t missing = history.steps.size() - history.Measured(); missing > 0) {
    const double share = static_cast<double>(missing) / static_cast<double>(history.steps.size());
    const Arguments gaps = {{"count", missing}, {"share", Ratio{share}}};
    share > 0.1 ? notes.Warn("trend.gaps", gaps) : notes.Assume("trend.gaps", gaps);
  }
  if (report.outlook.points.size() < history.StepsIn(report.horizon)) notes.Gap("trend.never-measured");
  if (report.backtest && report.backtest->coverage < kPoorTrendCoverage) {
    notes.Warn("trend.poor-coverage", {{"coverage", Ratio{report.backtest->coverage}}});
  }
  notes.Assume("trend.like-the-past");
}

Result<Answer> RunTrend(const Request& request) {
  ASSIGN_OR_RETURN(const Duration horizon, HorizonFrom(request.values));
  Notes notes;
  ASSIGN_OR_RETURN(const TrendInput input, ReadTrendInput(request, notes));
  TrendReport made{input.series.name, input.series.unit, horizon};
  ASSIGN_OR_RETURN(made.history, TrendHistoryOf(input, notes));
  ASSIGN_OR_RETURN(made.outlook, ForecastLoad(made.history, horizon));
  made.patterns = FindLoadPatterns(made.history);
  made.backtest = BacktestLoad(made.history, horizon);
  NoteTrendLimits(made, notes);

  const auto report = std::make_shared<const TrendReport>(std::move(made));
  return Answer{.fleet = input.fleet,
                .notes = notes.Take(),
                .json = [=] { return TrendJson(*report); },
                .document = [=](const View& shown) { return TrendDocument(*report, shown); },
                .table = [=] { return TrendTable(*report); }};
}

}  // namespace

Command TrendCommand() {
  std::vector<Parameter> parameters = InGroup(
      "Series",
      {{.name = "series",
        .value_name = "FILE.csv",
        .help = "Times and values, as Grafana exports them; by default the clusters' request rate",
        .remote = true,
        .is_content = true,
        .is_positional = true,
        .claims_file = IsTableFile},
       {.name = "column",
        .value_name = "NAME",
        .help = "The file's series to add up, or * for all; by default \"value\", else the first",
        .kind = Parameter::Kind::kRepeated,
        .remote = true},
       {.name = "query", .value_name = "PROMQL", .help = "In place of a file; its series are added up"},
       {.name = "horizon",
        .value_name = "DURATION",
        .help = "How far ahead to forecast",
        .fallback = "24h",
        .remote = true},
       WindowParameter("The history to use; of a file, all unless this is given", "14d")});
  Append(parameters, FilterParameters({"cluster"}));
  return {.name = "trend",
          .kind = "Trend",
          .summary = "Where one load series is heading, its next peak and a 90% bound",
          .examples = {"gpuplan trend --demo", "gpuplan trend requests.csv --horizon 7d --out trend.html",
                       "gpuplan trend --query 'rate(http_requests_total[5m])' --prometheus URL"},
          .parameters = std::move(parameters),
          .long_lists = {"forecast", "history"},
          .outline = TrendOutline(),
          .run = RunTrend,
          .is_answered_ahead = false};
}

}  // namespace gpuplan
