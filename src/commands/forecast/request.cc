#include "commands/forecast/request.h"

#include "base/quantity.h"
#include "commands/common_parameters.h"
#include "formats/config/workload_rules.h"
#include "formats/objects/launch.h"
#include "formats/table/load_test.h"
#include "sources/files/file.h"

namespace gpuplan {
namespace {

using namespace std::chrono_literals;

enum class Method { kAuto, kLinear, kWorkload };
constexpr auto NamesOf(Method) { return std::array{"auto", "linear", "workload"}; }

Result<double> ParseShare(std::string_view text) {
  Result<double> share = ParsePercent(text);
  if (share && (*share < 0 || *share > 1)) return BadInput("it is out of range", "Give from 0% to 100%.");
  return share;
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
     ParseRequestRate},
    {"qps-per-gpu", "[CLUSTER=]NUMBER", "Requests per second that one GPU can serve",
     &SuppliedFigures::qps_per_gpu, ParsePositiveRate},
    {"utilization", "[CLUSTER=]PERCENT", "Mean GPU utilization", &SuppliedFigures::utilization, ParseShare},
    {"vram-used", "[CLUSTER=]PERCENT", "Share of the VRAM in use", &SuppliedFigures::vram_used, ParseShare},
});

// Each of these asks for the workload method.
std::vector<Parameter> WorkloadParameters() {
  using enum Parameter::Kind;
  return InGroup("Workloads (a SCOPE is [NAMESPACE/]NAME, model:NAME or cluster:NAME)",
                 {{.name = "growth-for",
                   .value_name = "SCOPE=PERCENT",
                   .help = "A growth of their own",
                   .kind = kRepeated,
                   .remote = true},
                  {.name = "horizon",
                   .value_name = "DURATION",
                   .help = "In place of --growth: each workload's own trend, this far ahead",
                   .remote = true},
                  {.name = "capacity",
                   .value_name = "[SCOPE=]NUMBER",
                   .help = "Requests per second that one replica can serve",
                   .kind = kRepeated,
                   .remote = true},
                  {.name = "load-test",
                   .value_name = "[SCOPE=]FILE.csv",
                   .help = "A load test of one replica",
                   .kind = kRepeated},
                  {.name = "latency-target",
                   .value_name = "KIND=DURATION",
                   .help = "The most that the mean may be, of request, first-token or inter-token",
                   .kind = kList,
                   .remote = true},
                  {.name = "add",
                   .value_name = "MANIFEST",
                   .help = "A service that does not exist yet",
                   .remote = true,
                   .is_content = true},
                  {.name = "add-to", .value_name = "CLUSTER", .help = "Where it would run", .remote = true},
                  {.name = "rate",
                   .value_name = "NUMBER",
                   .help = "Its requests per second at the peak",
                   .remote = true},
                  {.name = "without",
                   .value_name = "cluster=NAME|zone=NAME|node=NAME",
                   .help = "Whether the rest survives this loss",
                   .kind = kRepeated,
                   .remote = true}});
}

WorkloadScope ScopeFrom(std::string_view text) {
  if (ConsumePrefix(text, "cluster:")) return {.cluster = std::string(text)};
  if (ConsumePrefix(text, "model:")) return {.model = std::string(text)};
  ConsumePrefix(text, "workload:");
  // A kind starts with a capital, and a namespace cannot.
  const size_t slash = text.find('/');
  if (slash == std::string_view::npos || !IsNamespaceName(text.substr(0, slash))) {
    return {.name = std::string(text)};
  }
  return {.ns = std::string(text.substr(0, slash)), .name = std::string(text.substr(slash + 1))};
}

// With no scope, a figure is about the service that is added, or else about all.
std::pair<WorkloadRule, std::string> RuleFrom(std::string_view flag, const std::string& text, size_t equals,
                                              const serving::Request& request) {
  const ForCluster given = ForCluster::Split(text, equals);
  WorkloadRule rule{.scope = ScopeFrom(given.cluster), .flag = fmt::format("--{} {}", flag, Excerpt(text))};
  if (given.cluster.empty() && request.launch) {
    const Job& added = request.launch->service.replica;
    rule.scope = {.ns = added.meta.ns, .name = added.kind + "/" + added.meta.name};
  }
  return {std::move(rule), given.value};
}

Status ReadLoadTestOf(WorkloadRule& rule, Notes& notes) {
  if (rule.load_test_file.empty()) return Ok();
  ASSIGN_OR_RETURN(const std::string text, ReadTextFile(rule.load_test_file));
  SkippedRecords skipped;
  ASSIGN_OR_RETURN(rule.load_test, InContext(rule.load_test_file, ReadLoadTest(text, skipped)));
  skipped.Report(rule.load_test_file, notes);
  return Ok();
}

// Flags override the configuration, and among either the more precise rule wins.
Status ReadRules(const Request& request, serving::Request& asked, Notes& notes) {
  const Values& values = request.values;
  std::vector<WorkloadRule>& rules = asked.rules = request.settings.workloads;
  // One growth for all, when it is typed, overrides the configuration's.
  for (WorkloadRule& rule : rules) {
    if (values.Given("growth") && rule.scope.Precision() == 0) rule.growth.reset();
  }
  for (const std::string& text : values.All("growth-for")) {
    auto [rule, value] = RuleFrom("growth-for", text, text.rfind('='), {});
    if (rule.scope.Precision() == 0) {
      return BadInput(rule.flag + ": it names nothing",
                      "Write chat/llama=50%, model:NAME=50% or cluster:NAME=50%.");
    }
    ASSIGN_OR_RETURN(rule.growth, InContext("--growth-for", ParseGrowth(value)));
    rules.push_back(std::move(rule));
  }
  for (const std::string& text : values.All("load-test")) {
    auto [rule, path] = RuleFrom("load-test", text, text.find('='), asked);
    rule.load_test_file = path;
    rules.push_back(std::move(rule));
  }
  for (const std::string& text : values.All("capacity")) {
    auto [rule, value] = RuleFrom("capacity", text, text.rfind('='), asked);
    ASSIGN_OR_RETURN(rule.capacity, InContext("--capacity", ParsePositiveRate(value)));
    rules.push_back(std::move(rule));
  }
  for (const std::string& text : values.All("latency-target")) {
    const ForCluster given = ForCluster::Split(text, text.find('='));
    WorkloadRule& rule = rules.emplace_back(WorkloadRule{.flag = "--latency-target"});
    RETURN_IF_ERROR(InContext(rule.flag, SetLatencyTarget(given.cluster.empty() ? text : given.cluster,
                                                          given.value, rule.latency)));
  }
  for (WorkloadRule& rule : rules) {
    RETURN_IF_ERROR(InContext("load test", ReadLoadTestOf(rule, notes)));
  }
  std::ranges::stable_sort(rules, {}, [](const WorkloadRule& rule) {
    return std::pair(!rule.flag.empty(), rule.scope.Precision());
  });
  return Ok();
}

Status ReadLaunch(const Request& request, serving::Request& asked) {
  const Values& values = request.values;
  if (values.Given("add") != values.Given("rate") || (values.Given("add-to") && !values.Given("add"))) {
    return BadInput("--add and --rate go together",
                    "Give the manifest, and its requests per second at the peak.");
  }
  if (!values.Given("add")) return Ok();
  ASSIGN_OR_RETURN(const std::vector<Content> contents, ContentsOf(request, "add"));
  std::string text;
  for (const Content& content : contents) text += (text.empty() ? "" : "\n---\n") + content.text;
  serving::Launch& launch = asked.launch.emplace();
  ASSIGN_OR_RETURN(launch.service,
                   InContext(contents.size() == 1 ? contents.front().name : "--add", ReadNewService(text)));
  launch.cluster = values.Text("add-to");
  ASSIGN_OR_RETURN(launch.rate, values.Parse("rate", ParsePositiveRate));
  return Ok();
}

Status ReadLosses(const Values& values, serving::Request& asked) {
  for (const std::string& text : values.All("without")) {
    const ForCluster given = ForCluster::Split(text, text.find('='));
    const Result<serving::Loss::Kind> kind = ParseName<serving::Loss::Kind>(given.cluster);
    if (!kind || given.value.empty()) {
      return BadInput(fmt::format("--without: \"{}\" is not a loss", Excerpt(text)),
                      "Write cluster=NAME, zone=NAME or node=NAME.");
    }
    asked.losses.push_back({*kind, given.value});
  }
  return Ok();
}

// With a horizon, the window is the trend's, and growth is over the last day's peak.
Status ReadTimes(const Values& values, serving::Request& asked) {
  ASSIGN_OR_RETURN(asked.window, WindowFrom(values));
  if (!values.Given("horizon")) return Ok();
  if (values.Given("growth")) return BadInput("--horizon takes the place of --growth", "Give one of them.");
  ASSIGN_OR_RETURN(asked.horizon, HorizonFrom(values));
  asked.trend_window = values.Given("window") ? asked.window : std::chrono::days(14);
  asked.window = 24h;
  return Ok();
}

Result<ForecastRequest> LinearRequestFrom(const Request& request) {
  const Values& values = request.values;
  ForecastRequest forecast{.scenario = {.utilization_limit = request.settings.thresholds.utilization_limit},
                           .temporary = values.Given("temporary")};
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

}  // namespace

std::vector<Parameter> ScenarioParameters() {
  std::vector<Parameter> parameters =
      InGroup("Forecast",
              {
                  {.name = "method",
                   .value_name = "auto|linear|workload",
                   .help = "auto means workload wherever the workloads are known",
                   .fallback = "auto",
                   .remote = true},
                  {.name = "temporary",
                   .help = "The growth will pass, which favours throttling",
                   .kind = Parameter::Kind::kSwitch,
                   .remote = true},
                  WindowParameter(
                      "The history in which the peak is found; with --horizon it is 14d unless given", "24h"),
              });
  Append(parameters, WorkloadParameters());
  for (const SuppliedFlag& flag : kSuppliedFlags) {
    parameters.push_back({.name = flag.name,
                          .value_name = flag.value_name,
                          .help = flag.help,
                          .kind = Parameter::Kind::kRepeated,
                          .remote = true,
                          .group = "Figures that you supply to the linear method"});
  }
  Append(parameters, FilterParameters({"cluster", "gpu-model"}));
  return parameters;
}

std::vector<Parameter> ForecastParameters() {
  std::vector<Parameter> parameters = InGroup(
      "Forecast",
      {{.name = "growth",
        .value_name = "PERCENT",
        .help = "How much the traffic grows",
        .fallback = "30%",
        .remote = true},
       {.name = "take",
        .value_name = "ID",
        .help = "The actions to try together, or none; by default the recommended ones",
        .kind = Parameter::Kind::kRepeated,
        .remote = true},
       {.name = "history-of",
        .value_name = "ID",
        .help =
            "Add this workload's load over time to the result, or with \"first\" that of the first to break",
        .remote = true}});
  Append(parameters, ScenarioParameters());
  return parameters;
}

Result<ForecastQuestion> ForecastQuestionFrom(const Request& request) {
  const Values& values = request.values;
  ForecastQuestion question;
  serving::Request& asked = question.request;
  ASSIGN_OR_RETURN(const Method method, values.Parse("method", ParseName<Method>));
  ASSIGN_OR_RETURN(asked.linear, LinearRequestFrom(request));
  asked.is_required = method == Method::kWorkload;
  for (const Parameter& parameter : WorkloadParameters()) {
    if (!values.Given(parameter.name)) continue;
    asked.is_required = true;
    if (method != Method::kLinear) continue;
    return BadInput(fmt::format("--{} needs the workload method", parameter.name),
                    "Leave out --method linear.");
  }
  RETURN_IF_ERROR(ReadTimes(values, asked));
  Notes notes;
  const bool is_supplied = !asked.linear.supplied.empty();
  question.is_linear = method == Method::kLinear || (is_supplied && !asked.is_required);
  if (question.is_linear && method == Method::kAuto) notes.Chose("note.linear-for-supplied", {});
  if (!question.is_linear) {
    if (values.Given("qps") || values.Given("qps-per-gpu") || values.Given("vram-used")) {
      notes.Warn("note.supplied-for-score");
    }
    RETURN_IF_ERROR(ReadLaunch(request, asked));
    RETURN_IF_ERROR(ReadLosses(values, asked));
    RETURN_IF_ERROR(ReadRules(request, asked, notes));
    asked.taken = values.All("take");
  }
  question.notes = notes.Take();
  return question;
}

}  // namespace gpuplan
