#include "commands/command.h"

#include "base/quantity.h"
#include "commands/common_parameters.h"
#include "commands/forecast/views.h"
#include "report/words.h"

namespace gpuplan {
namespace {

enum class Method { kAuto, kLinear };
constexpr auto NamesOf(Method) { return std::array{"auto", "linear"}; }

Result<double> InRange(Result<double> value, double least, double most, const char* remedy) {
  if (value && (*value < least || *value > most)) return BadInput("it is out of range", remedy);
  return value;
}

Result<double> ParseGrowth(std::string_view text) {
  return InRange(ParsePercent(text), 0, 1000, "Give from 0% to 100000%.");
}
Result<double> ParseShare(std::string_view text) {
  return InRange(ParsePercent(text), 0, 1, "Give from 0% to 100%.");
}

Result<double> ParseRate(std::string_view text) {
  const std::optional<double> rate = ParseNumber(text);
  if (!rate) {
    return BadInput(fmt::format("\"{}\" is not a number", Excerpt(text)), "Write it as 1200 or 0.5.");
  }
  return InRange(*rate, 0, 1e9, "Give from 0 to 1000000000.");
}

Result<double> ParsePositiveRate(std::string_view text) {
  return InRange(ParseRate(text), 1e-6, 1e9, "Give more than 0.");
}

struct SuppliedFlag {
  const char* name;
  const char* value_name;
  const char* help;
  std::optional<double> SuppliedFigures::* figure;
  Result<double> (*parse)(std::string_view);
};

constexpr auto kSuppliedFlags = std::to_array<SuppliedFlag>({
    {"qps", "[CLUSTER=]NUMBER", "Requests per second now; with no cluster, the total", &SuppliedFigures::qps,
     ParseRate},
    {"qps-per-gpu", "[CLUSTER=]NUMBER", "Requests per second that one GPU can serve",
     &SuppliedFigures::qps_per_gpu, ParsePositiveRate},
    {"utilization", "[CLUSTER=]PERCENT", "Mean GPU utilization", &SuppliedFigures::utilization, ParseShare},
    {"vram-used", "[CLUSTER=]PERCENT", "Share of the VRAM in use", &SuppliedFigures::vram_used, ParseShare},
});

std::vector<Parameter> ScenarioParameters() {
  std::vector<Parameter> parameters = InGroup(
      "Forecast",
      {
          {.name = "method", .value_name = "auto|linear", .help = "auto means linear", .fallback = "auto"},
          {.name = "temporary",
           .help = "The growth will pass, which favours throttling",
           .kind = Parameter::Kind::kSwitch},
          WindowParameter("How far back to look for each pool's peak", "24h"),
      });
  for (const SuppliedFlag& flag : kSuppliedFlags) {
    parameters.push_back({.name = flag.name,
                          .value_name = flag.value_name,
                          .help = flag.help,
                          .kind = Parameter::Kind::kRepeated,
                          .group = "Figures that you supply"});
  }
  for (Parameter& parameter : parameters) parameter.remote = true;
  Append(parameters, FilterParameters({"cluster", "gpu-model"}));
  return parameters;
}

Result<ForecastRequest> ForecastRequestFrom(const Request& request) {
  const Values& values = request.values;
  ForecastRequest forecast{.scenario = {.utilization_limit = request.settings.thresholds.utilization_limit},
                           .temporary = values.Given("temporary")};
  RETURN_IF_ERROR(values.Parse("method", ParseName<Method>));
  ASSIGN_OR_RETURN(forecast.scenario.growth, values.Parse("growth", ParseGrowth));
  ASSIGN_OR_RETURN(forecast.filter, FilterFrom(values));
  for (const SuppliedFlag& flag : kSuppliedFlags) {
    for (const std::string& text : values.All(flag.name)) {
      const ForCluster given = ForCluster::Split(text, text.rfind('='));
      ASSIGN_OR_RETURN(forecast.supplied[given.cluster].*flag.figure,
                       InContext(fmt::format("--{}", flag.name), flag.parse(given.value)));
    }
  }
  return forecast;
}

std::optional<Unjudged> WhyUnjudged(const Forecast& forecast) {
  if (forecast.Risk()) return std::nullopt;
  if (forecast.pools.empty()) return Unjudged{{"forecast.no-pools"}, {"forecast.no-pools-remedy"}};
  const Figure figure = forecast.pools.front().missing.front();
  return Unjudged{{"forecast.cannot-judge", {{"figure", TermOf("figure", figure)}}},
                  {"word.term", {{"term", TermOf("remedy", figure)}}}};
}

std::vector<FollowUp> FollowUps(const Forecast& forecast, const Values& values, const std::string& sources) {
  const std::string again = "gpuplan forecast" + sources + values.Repeat(ScenarioParameters());
  const double growth = forecast.scenario.growth;
  const double next = std::min(std::max(2 * growth, growth + kWatchMargin), 1000.0);
  std::vector<FollowUp> follow_ups;
  if (!forecast.pools.empty()) {
    const PoolForecast& top = forecast.pools.front();
    const std::string& model = top.census.pool.model;
    follow_ups.push_back(
        {{"follow-up.holders", {{"pool", top.FullName()}}},
         fmt::format("gpuplan inventory{} --cluster {}{} --details", sources, ShellQuote(top.census.cluster),
                     model.empty() ? "" : " --gpu-model " + ShellQuote(model))});
  }
  follow_ups.push_back({{"follow-up.growth", {{"next", Ratio{next}}}},
                        fmt::format("{} --growth {:g}% --details", again, next * 100)});
  follow_ups.push_back({{"follow-up.export"},
                        fmt::format("{} --growth {:g}% -o html --out forecast.html", again, growth * 100)});
  return follow_ups;
}

Result<Answer> RunForecast(const Request& request) {
  ASSIGN_OR_RETURN(const ForecastRequest asked, ForecastRequestFrom(request));
  ASSIGN_OR_RETURN(const Duration window, WindowFrom(request.values));
  const Needs needs{
      .demand = true,
      .past = {{Signal::kUtilization, window, kCoarseSteps}, {Signal::kEngineActive, window, kCoarseSteps}},
      .clusters = Keys(asked.supplied)};
  ASSIGN_OR_RETURN(const auto fleet, request.load(needs));

  const auto forecast = std::make_shared<const Forecast>(ForecastLinear(fleet->clusters, asked));
  const std::vector<FollowUp> follow_ups = FollowUps(*forecast, request.values, request.source_flags);
  const auto json = [=] {
    Json::Object members = ForecastJson(*forecast);
    members.emplace_back("followUps", Json::ArrayOf(follow_ups, [](const FollowUp& each) {
                           return Json::Object{{"question", Say(each.question)}, {"command", each.command}};
                         }));
    return members;
  };
  return Answer{.fleet = fleet,
                .notes = forecast->notes,
                .findings = forecast->findings,
                .unjudged = WhyUnjudged(*forecast),
                .json = json,
                .document = [=](const View& view) { return ForecastDocument(*forecast, follow_ups, view); },
                .table = [=] { return ForecastTable(*forecast); },
                .result = forecast};
}

}  // namespace

Command ForecastCommand() {
  Command command{.name = "forecast",
                  .kind = "Forecast",
                  .summary = "Which GPU pool breaks first when traffic grows, and what to do",
                  .examples = {"gpuplan forecast --demo --details",
                               "gpuplan forecast --all-contexts --growth 50% --temporary"},
                  .parameters = {{.name = "growth",
                                  .value_name = "PERCENT",
                                  .help = "How much the traffic grows",
                                  .fallback = "30%",
                                  .remote = true,
                                  .group = "Forecast"}},
                  .long_lists = {"pools", "findings", "actions"},
                  .outline = ForecastOutline(),
                  .run = RunForecast};
  Append(command.parameters, ScenarioParameters());
  return command;
}

}  // namespace gpuplan
