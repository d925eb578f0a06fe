#include "commands/command.h"

#include "analysis/waste/resolution.h"
#include "base/quantity.h"
#include "commands/common_parameters.h"
#include "commands/waste/views.h"
#include "model/catalogue.h"
#include "report/words.h"
#include "sources/parallel.h"
#include "sources/time_zone.h"

namespace gpuplan {
namespace {

using namespace std::chrono_literals;

// The time that was asked about, which has no dates until the clock is known.
struct AskedTime {
  Duration window{};
  bool is_month = false;
  std::optional<std::chrono::year_month> month;  // Empty for last month.
  std::string zone;

  [[nodiscard]] std::chrono::year_month Month(Time clock) const {
    return month.value_or(MonthAt(clock, zone) - std::chrono::months(1));
  }

  // The cuts of the timeline: days, or hours for a short window. Steps end at or before `now`.
  [[nodiscard]] std::vector<Time> Cuts(Time now) const {
    std::vector<Time> cuts;
    if (is_month) {
      cuts = MidnightsOf(Month(now), zone);
      if (std::erase_if(cuts, [&](Time cut) { return cut >= now; }) > 0) cuts.push_back(now);
      return cuts;
    }
    const Duration bar = window <= 2h ? 5min : Duration(window <= 72h ? 1h : (window <= 14 * 24h ? 6h : 24h));
    const Time start = now - window;
    for (Time cut = now; cut > start; cut -= bar) cuts.push_back(cut);
    cuts.push_back(start);
    std::ranges::reverse(cuts);
    return cuts;
  }
};

Result<std::optional<std::chrono::year_month>> ParseMonth(std::string_view text) {
  if (text == "last") return std::nullopt;
  const std::optional<Time> first = ParseTime(fmt::format("{}-01", text));
  if (!first || text.size() != 7) {
    return BadInput(fmt::format("\"{}\" is not a month", Excerpt(text)), "Write it as 2026-11, or last.");
  }
  const std::chrono::year_month_day date(std::chrono::floor<std::chrono::days>(*first));
  return date.year() / date.month();
}

Result<AskedTime> AskedTimeFrom(const Values& values, const Settings& settings) {
  AskedTime asked{.is_month = values.Given("month"),
                  .zone = values.Given("time-zone") ? values.Text("time-zone") : settings.time_zone};
  RETURN_IF_ERROR(
      InContext(values.Given("time-zone") ? "--time-zone" : "timeZone", CheckTimeZone(asked.zone)));
  if (asked.is_month && values.Given("window")) {
    return BadInput("--month and --window both say which time to report", "Leave one of them out.");
  }
  ASSIGN_OR_RETURN(asked.window, WindowFrom(values));
  if (asked.is_month) {
    ASSIGN_OR_RETURN(asked.month, values.Parse("month", ParseMonth));
    asked.window = 31 * 24h;
  }
  return asked;
}

Status AddPrices(const Values& values, PriceList& list) {
  std::vector<Price> given;
  for (const std::string& text : values.All("price")) {
    const ForCluster parts = ForCluster::Split(text, text.find('='));
    ASSIGN_OR_RETURN(const double per_hour, InContext("--price", ParsePrice(parts.value)));
    given.insert(given.begin(), {.model = parts.cluster, .per_hour = per_hour});
  }
  // A flag wins over every configured price of its model.
  std::erase_if(list.prices, [&](const Price& configured) {
    return std::ranges::any_of(given, [&](const Price& flag) {
      return flag.model.empty() || ModelMatches(ModelName(configured.model), flag.model);
    });
  });
  list.prices.insert(list.prices.begin(), given.begin(), given.end());
  return Ok();
}

Result<WasteRequest> WasteRequestFrom(const Request& request) {
  WasteRequest wanted{.settings = request.settings, .spread = request.values.Given("spread")};
  ASSIGN_OR_RETURN(wanted.filter, FilterFrom(request.values));
  ASSIGN_OR_RETURN(wanted.settings.thresholds, IdleRuleFrom(request.values, request.settings.thresholds));
  RETURN_IF_ERROR(AddPrices(request.values, wanted.settings.prices));
  return wanted;
}

// All clusters share one window, which ends where the coarsest of them has a whole step.
Status SetWindow(const Fleet& fleet, const AskedTime& asked, WasteRequest& wanted) {
  wanted.cuts = {Time()};
  if (!fleet.clock) return Ok();
  wanted.clock = *fleet.clock;
  Duration step = kLedgerSteps.front();
  for (const ClusterView& view : fleet.clusters) {
    step = std::max(step, Resolution(view.cluster).LedgerStep(asked.window));
  }
  wanted.cuts = asked.Cuts(FloorTo(wanted.clock, step));
  if (wanted.cuts.size() < 2) {
    return BadInput(fmt::format("--month: it has not begun at {}", FormatTime(wanted.clock)),
                    "Give this month or an earlier one.");
  }
  wanted.window = {wanted.cuts.front(), wanted.cuts.back()};
  return Ok();
}

Result<Answer> RunWaste(const Request& request) {
  ASSIGN_OR_RETURN(WasteRequest wanted, WasteRequestFrom(request));
  ASSIGN_OR_RETURN(const AskedTime time, AskedTimeFrom(request.values, request.settings));
  WasteView asked{.window = time.window, .time_zone = time.zone};
  if (request.values.Given("by")) {
    ASSIGN_OR_RETURN(asked.by, request.values.Parse("by", ParseName<Grouping>));
  }
  const auto window = [time](Time clock) {
    const std::vector<Time> cuts = time.Cuts(clock);
    return cuts.empty() ? Interval{clock, clock} : Interval{cuts.front(), cuts.back()};
  };
  ASSIGN_OR_RETURN(const auto fleet, request.load({.autoscalers = true, .window = window}));
  RETURN_IF_ERROR(SetWindow(*fleet, time, wanted));
  if (time.is_month && fleet->clock) {
    const std::chrono::year_month month = time.Month(wanted.clock);
    asked.month =
        fmt::format("{:04}-{:02}", static_cast<int>(month.year()), static_cast<unsigned>(month.month()));
  }

  std::vector<ClusterWaste> clusters(fleet->clock ? fleet->clusters.size() : 0);
  ForEachCluster(clusters.size(), [&](size_t at) {
    request.progress(fleet->clusters[at].cluster.name, "history");
    clusters[at] = MeasureWaste(fleet->clusters[at], wanted);
    request.progress(fleet->clusters[at].cluster.name, "");
  });
  const auto waste = std::make_shared<const Waste>(AddUpWaste(std::move(clusters), std::move(wanted)));
  Answer answer{.fleet = fleet,
                .notes = waste->notes,
                .findings = waste->findings,
                .json = [=] { return WasteJson(*waste, asked); },
                .document = [=](const View& view) { return WasteDocument(*waste, asked, view); },
                .table = [=] { return WasteTable(*waste, asked); },
                .result = waste};
  if (!waste->judged) {
    answer.unjudged =
        Unjudged{{fleet->clock ? "waste.no-history" : "waste.no-clock"}, {"waste.no-history-remedy"}};
  }
  return answer;
}

}  // namespace

Command WasteCommand() {
  std::vector<Parameter> parameters = IdleRuleParameters();
  Append(parameters,
         InGroup("Showback",
                 {WindowParameter("The hours to account for; 7d or more adds right-sizing", "24h"),
                  {.name = "month",
                   .value_name = "YYYY-MM|last",
                   .help = "Account for this month instead",
                   .remote = true},
                  {.name = "time-zone",
                   .value_name = "ZONE",
                   .help = "In which the month begins; by default UTC",
                   .remote = true},
                  {.name = "by",
                   .value_name = "GROUPING",
                   .help = "The rows of the table and the CSV: team, namespace, workload, model or line",
                   .remote = true},
                  {.name = "price",
                   .value_name = "[MODEL=]PRICE",
                   .help = "Of one GPU for an hour, in place of the configured or assumed one",
                   .kind = Parameter::Kind::kRepeated,
                   .remote = true},
                  {.name = "spread",
                   .help = "Charge unheld hours to the holders of the same model",
                   .kind = Parameter::Kind::kSwitch,
                   .remote = true}}));
  Append(parameters, FilterParameters({"cluster", "node", "namespace", "team", "gpu-model"}));
  return {.name = "waste",
          .kind = "Waste",
          .summary = "What is idle or oversized, whose it is, and what it costs",
          .examples = {"gpuplan waste --demo --window 7d",
                       "gpuplan waste --month last --time-zone Europe/Berlin --out showback.csv"},
          .parameters = std::move(parameters),
          .long_lists = {"idle", "partlyIdle", "standby", "kept", "unconfirmed", "oversized", "teams",
                         "namespaces", "workloads", "findings"},
          .outline = WasteOutline(),
          .run = RunWaste,
          .is_about_gpus = true};
}

}  // namespace gpuplan
