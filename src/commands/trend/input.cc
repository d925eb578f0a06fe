#include "commands/trend/input.h"

#include <map>
#include <numeric>

#include "commands/common_parameters.h"
#include "sources/files/file.h"
#include "sources/prometheus/load_query.h"
#include "sources/system.h"

namespace gpuplan {
namespace {

constexpr int kTrendSteps = 14 * kFineSteps;

TrendInput WithoutClusters(NamedLoad series, Time origin) {
  auto fleet = std::make_shared<Fleet>();
  fleet->clock = origin;
  return {std::move(fleet), std::move(series), origin};
}

Result<TrendInput> TrendOfFile(const Request& request, const std::string& argument, Duration window,
                               Notes& notes) {
  Content content{"--series", argument};
  if (request.reads_files) {
    content.name = argument == "-" ? "standard input" : argument;
    ASSIGN_OR_RETURN(content.text, ReadTextFile(argument));
  }
  SkippedRecords skipped;
  ASSIGN_OR_RETURN(
      NamedLoad series,
      InContext(content.name, ReadLoadSeries(content.text, request.values.All("column"), skipped, notes)));
  skipped.Report(request.reads_files ? content.name : "series", notes);
  const std::optional<Time> at = request.sources != nullptr ? request.sources->at : std::nullopt;
  const Time origin = at.value_or(series.samples.back().time);
  if (origin < series.samples.front().time) {
    return Unavailable(
        fmt::format("--at: the series begins later, at {}", FormatTime(series.samples.front().time)),
        "Give a time at least 2 days after that.");
  }
  std::erase_if(series.samples, [&](const LoadSample& sample) {
    return sample.time > origin || (request.values.Given("window") && sample.time <= origin - window);
  });
  return WithoutClusters(std::move(series), origin);
}

Result<TrendInput> TrendOfQuery(const Request& request, Duration window, Notes& notes) {
  const SourceOptions& sources = *request.sources;
  const Range range = Range::Covering(window, sources.at.value_or(Now()), kTrendSteps);
  NamedLoad series{request.values.Text("query")};
  request.progress("Prometheus", "history");
  Result<std::vector<LoadSample>> samples = QueryLoad(series.name, range, sources, request.settings, notes);
  request.progress("Prometheus", "");
  ASSIGN_OR_RETURN(series.samples, std::move(samples));
  return WithoutClusters(std::move(series), range.end);
}

// A time that one of the clusters lacks is a gap, since the sum would look like a fall.
Result<TrendInput> TrendOfClusters(const Request& request, Duration window, Notes& notes) {
  ASSIGN_OR_RETURN(
      const auto fleet,
      request.load({.demand = true, .past = {{Signal::kRequestsPerSecond, window, kTrendSteps}}}));
  std::map<Time, std::vector<double>> rates;
  std::vector<std::string> measured;
  std::vector<std::string> unmeasured;
  for (const ClusterView& view : fleet->clusters) {
    const auto past = std::ranges::find(view.past, Signal::kRequestsPerSecond, &Stretch::signal);
    const bool has_rate =
        past != view.past.end() && !past->series.empty() && !past->series.front().steps.empty();
    (has_rate ? measured : unmeasured).push_back(view.inputs.name);
    if (!has_rate) continue;
    for (const Step& step : past->series.front().steps) rates[step.end].push_back(step.mean);
  }
  if (measured.empty()) {
    return Unavailable(
        "no history of the request rate was found",
        request.reads_files
            ? "Give a CSV file, or name the load with --query PROMQL. `gpuplan doctor` checks the store."
            : "Send a CSV file's text as `series`.");
  }
  if (!unmeasured.empty()) notes.Gap("trend.without-rate", {{"names", JoinSome(unmeasured)}});
  TrendInput input{fleet, {JoinSome(measured), "req/s"}, fleet->clock.value_or(rates.rbegin()->first)};
  for (const auto& [time, each] : rates) {
    if (each.size() == measured.size()) {
      input.series.samples.push_back({time, std::reduce(each.begin(), each.end())});
    }
  }
  return input;
}

}  // namespace

Result<TrendInput> ReadTrendInput(const Request& request, Notes& notes) {
  const Values& values = request.values;
  ASSIGN_OR_RETURN(const Duration window, WindowFrom(values));
  const std::string file = values.Text("series");
  const bool has_query = request.sources != nullptr && values.Given("query");
  const bool names_fleet = values.Given("demo") || values.Given("file");
  if ((!file.empty() && (has_query || names_fleet)) || (has_query && names_fleet)) {
    return BadInput("a CSV file, --query, and --demo or -f cannot be mixed", "Give one of them.");
  }
  if (!file.empty()) return TrendOfFile(request, file, window, notes);
  if (values.Given("column")) return BadInput("--column is for a CSV file", "Give one, or leave it out.");
  return has_query ? TrendOfQuery(request, window, notes) : TrendOfClusters(request, window, notes);
}

}  // namespace gpuplan
