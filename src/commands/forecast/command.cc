#include "commands/command.h"

#include "base/program.h"
#include "commands/forecast/request.h"
#include "commands/forecast/views.h"
#include "report/words.h"

namespace gpuplan {
namespace {

// Pools that nothing serves in are judged with no figure at all, so they alone are no answer.
std::optional<Unjudged> WhyUnjudged(const serving::Report& report) {
  const Forecast& forecast = report.forecast;
  const auto unjudged = std::ranges::find_if_not(forecast.pools, &PoolForecast::Judged);
  if (report.IsJudged()) return std::nullopt;
  if (unjudged == forecast.pools.end()) return Unjudged{{"forecast.no-pools"}, {"forecast.no-pools-remedy"}};
  if (std::ranges::any_of(report.entries,
                          [](const serving::Entry& each) { return each.service.lacks_trend; })) {
    return Unjudged{{"forecast.no-trend"}, {"forecast.no-trend-remedy"}};
  }
  const Figure figure = unjudged->missing.front();
  return Unjudged{{"forecast.cannot-judge", {{"figure", TermOf("figure", figure)}}},
                  {"word.term", {{"term", TermOf("remedy", figure)}}}};
}

std::vector<FollowUp> FollowUps(const serving::Report& report, const Request& request) {
  const Forecast& forecast = report.forecast;
  const std::string& sources = request.source_flags;
  std::vector<Parameter> repeated = ScenarioParameters();
  // Elsewhere than on the command line, a manifest is its whole text.
  std::erase_if(repeated, [&](const Parameter& each) {
    return !request.reads_files && (each.name.starts_with("add") || each.name == "rate");
  });
  const std::string again = ProgramName() + " forecast" + sources + request.values.Repeat(repeated);
  const double growth = forecast.scenario.growth;
  const double next = std::min(std::max(2 * growth, growth + kWatchMargin), 1000.0);
  std::vector<FollowUp> follow_ups;
  if (!forecast.pools.empty()) {
    const PoolForecast& top = forecast.pools.front();
    const std::string& model = top.census.pool.model;
    follow_ups.push_back({{"follow-up.holders", {{"pool", top.FullName()}}},
                          fmt::format("{} inventory{} --cluster {}{} --details", ProgramName(), sources,
                                      ShellQuote(top.census.cluster),
                                      model.empty() ? "" : " --gpu-model " + ShellQuote(model))});
  }
  if (!report.horizon) {
    follow_ups.push_back({{"follow-up.growth", {{"next", Ratio{next}}}},
                          fmt::format("{} --growth {:g}% --details", again, next * 100)});
  }
  follow_ups.push_back({{"follow-up.export"},
                        fmt::format("{}{} -o html --out forecast.html", again,
                                    report.horizon ? "" : fmt::format(" --growth {:g}%", growth * 100))});
  return follow_ups;
}

// Null if none was asked for, or none has a history.
Result<const serving::Entry*> EntryOfHistory(const serving::Report& report, const std::string& id) {
  std::vector<std::string> ids = {"first"};
  for (const size_t at : id.empty() ? std::vector<size_t>() : report.ranking) {
    const serving::Entry& entry = report.entries[at];
    if (id == "first" || id == ids.emplace_back(entry.Id())) return entry.prospect ? &entry : nullptr;
  }
  if (id.empty() || id == "first") return nullptr;
  return BadInput(fmt::format("--history-of: there is no workload \"{}\"", Excerpt(id, 120)),
                  Suggest(id, ids));
}

Needs NeedsOf(const ForecastQuestion& question) {
  const serving::Request& asked = question.request;
  Needs needs{.demand = true,
              .scheduling = !question.is_linear,
              .serving = !question.is_linear,
              .clusters = Keys(asked.linear.supplied)};
  for (const Signal signal : {Signal::kUtilization, Signal::kEngineActive}) {
    needs.past.push_back(
        {.signal = signal, .window = asked.window, .steps = kCoarseSteps, .samples = needs.serving});
  }
  return needs;
}

Result<Answer> RunForecast(const Request& request) {
  ASSIGN_OR_RETURN(ForecastQuestion question, ForecastQuestionFrom(request));
  return AnswerForecast(request, std::move(question));
}

}  // namespace

Result<Answer> AnswerForecast(const Request& request, ForecastQuestion question) {
  ASSIGN_OR_RETURN(const auto fleet, request.load(NeedsOf(question)));
  ASSIGN_OR_RETURN(
      serving::Report made,
      question.is_linear
          ? serving::Report{ForecastLinear(fleet->clusters, question.request.linear)}
          : serving::ForecastWorkloads(fleet->clusters, request.settings, fleet->clock, question.request));
  const auto report = std::make_shared<const serving::Report>(std::move(made));
  ASSIGN_OR_RETURN(const serving::Entry* charted, EntryOfHistory(*report, request.values.Text("history-of")));
  const std::vector<FollowUp> follow_ups = FollowUps(*report, request);
  const auto json = [=] {
    Json::Object members = ForecastJson(*report, charted);
    members.emplace_back("followUps", Json::ArrayOf(follow_ups, [](const FollowUp& each) {
                           return Json::Object{{"question", Say(each.question)}, {"command", each.command}};
                         }));
    return members;
  };
  const auto document = [=](const View& view) {
    return report->KnowsWorkloads() ? WorkloadDocument(*report, charted, follow_ups, view)
                                    : ForecastDocument(*report, follow_ups, view);
  };
  Append(question.notes, report->forecast.notes);
  return Answer{.fleet = fleet,
                .notes = std::move(question.notes),
                .findings = report->forecast.findings,
                .unjudged = WhyUnjudged(*report),
                .json = json,
                .document = document,
                .table = [=] { return ForecastTable(*report); },
                .result = report};
}

Command ForecastCommand() {
  return {.name = "forecast",
          .kind = "Forecast",
          .summary = "Which GPU pool breaks first when traffic grows, and what to do",
          .examples = {"gpuplan forecast --demo --details", "gpuplan forecast --demo --horizon 24h",
                       "gpuplan forecast --demo --without cluster=prod-eu-west --growth 0%",
                       "gpuplan forecast --all-contexts --growth 50% --temporary"},
          .parameters = ForecastParameters(),
          .long_lists = {"pools", "findings", "actions", "workloads"},
          .outline = ForecastOutline(),
          .run = RunForecast,
          .is_about_gpus = true};
}

}  // namespace gpuplan
