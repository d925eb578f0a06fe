#include "commands/common_parameters.h"

#include <algorithm>

#include "base/quantity.h"
#include "formats/config/settings_file.h"

namespace gpuplan {
namespace {

using Kind = Parameter::Kind;
constexpr size_t kNoPrefix = std::string::npos;

// The settings that can differ by cluster. Context names may hold '/' and ':', and these values '='.
bool TakesClusterPrefix(const PrometheusField& field) {
  return field.key == "url" || field.key == "selector" || field.key == "qpsQuery";
}

size_t PrefixEnd(const PrometheusField& field, const std::string& text) {
  const size_t equals = text.find('=');
  if (equals == kNoPrefix || !TakesClusterPrefix(field)) return kNoPrefix;
  const std::string_view before = std::string_view(text).substr(0, equals);
  const std::string_view after = std::string_view(text).substr(equals + 1);
  if (field.key == "url") return Contains(before, "://") ? kNoPrefix : equals;
  if (field.key == "selector") return Contains(after, "=") || after == "none" ? equals : kNoPrefix;
  return before.find_first_of("{( !<>") == kNoPrefix && !after.starts_with('=') ? equals : kNoPrefix;
}

std::vector<Parameter> PrometheusParameters() {
  std::vector<Parameter> parameters;
  for (const PrometheusField& field : PrometheusFields()) {
    const bool prefixed = TakesClusterPrefix(field);
    parameters.push_back({.name = std::string(field.flag),
                          .value_name = fmt::format("{}{}", prefixed ? "[CLUSTER=]" : "", field.value_name),
                          .help = std::string(field.help),
                          .kind = prefixed ? Kind::kRepeated : Kind::kValue,
                          .secret = field.key == "token" || field.key == "tokenCommand"});
  }
  parameters.push_back({.name = "prometheus-header",
                        .value_name = "'NAME: VALUE'",
                        .help = "Another header to send",
                        .kind = Kind::kRepeated,
                        .secret = true});
  parameters.push_back({.name = "prometheus-insecure-skip-tls-verify",
                        .help = "Do not check the store's certificate",
                        .kind = Kind::kSwitch});
  return parameters;
}

NameMap<PrometheusSettings> PrometheusFrom(const Values& values) {
  NameMap<PrometheusSettings> stores;
  stores[""] = {.insecure_skip_tls_verify = values.Given("prometheus-insecure-skip-tls-verify"),
                .headers = values.All("prometheus-header")};
  for (const PrometheusField& field : PrometheusFields()) {
    for (const std::string& text : values.All(field.flag)) {
      ForCluster given = ForCluster::Split(text, PrefixEnd(field, text));
      stores[given.cluster].*field.member = std::move(given.value);
    }
  }
  return stores;
}

// As for kubectl, a bare number is seconds, and 0 is no limit.
Result<Duration> ParseTimeout(std::string_view text) {
  return ParseDurationValue(ParseNumber(text) ? fmt::format("{}s", text) : std::string(text));
}

}  // namespace

Result<Time> ParseTimeValue(std::string_view text) {
  if (const std::optional<Time> time = ParseTime(text)) return *time;
  return BadInput(fmt::format("\"{}\" is not a time", Excerpt(text)),
                  "Write it as 2026-03-03T14:00:00Z, or in Unix seconds.");
}

Result<NameMap<std::vector<std::string>>> FilesFrom(const Values& values) {
  NameMap<std::vector<std::string>> files;
  int from_stdin = 0;
  for (const std::string& text : values.All("file")) {
    const size_t equals = text.find('=');
    const ForCluster given = ForCluster::Split(text, equals < text.find('/') ? equals : kNoPrefix);
    if (given.value.empty()) {
      return BadInput("-f: the path is empty", "Give a file, a folder, or - for standard input.");
    }
    if (given.value == "-" && ++from_stdin > 1) {
      return BadInput("-f: standard input can be read only once", "Save the other input to a file.");
    }
    files[given.cluster.empty() ? "default" : given.cluster].push_back(given.value);
  }
  return files;
}

ForCluster ForCluster::Split(const std::string& text, size_t equals) {
  return equals == kNoPrefix ? ForCluster{"", text}
                             : ForCluster{text.substr(0, equals), text.substr(equals + 1)};
}

std::vector<Parameter> SourceParameters() {
  std::vector<Parameter> parameters = InGroup(
      "Input",
      {
          {.name = "file",
           .value_name = "[CLUSTER=]PATH",
           .help = "A dump, scrape, query reply, nvidia-smi output or capture; a folder of them; or -",
           .kind = Kind::kRepeated,
           .letter = 'f'},
          {.name = "demo", .help = "Use a generated sample fleet", .kind = Kind::kSwitch},
          {.name = "config", .value_name = "PATH", .help = "The configuration file"},
          {.name = "at",
           .value_name = "TIME",
           .help = "The clock; by default now, or the newest time in the files"},
      });
  Append(
      parameters,
      InGroup(
          "Kubernetes",
          {
              {.name = "kubeconfig",
               .value_name = "PATH",
               .help = "By default $KUBECONFIG, else ~/.kube/config"},
              {.name = "context",
               .value_name = "NAME",
               .help = "A context to read; by default the current one",
               .kind = Kind::kRepeated},
              {.name = "all-contexts", .help = "Read every cluster of the kubeconfig", .kind = Kind::kSwitch},
              {.name = "server", .value_name = "URL", .help = "The API server"},
              {.name = "token",
               .value_name = "TOKEN",
               .help = "Bearer token for the API server",
               .secret = true},
              {.name = "as", .value_name = "USER", .help = "Impersonate this user"},
              {.name = "as-group",
               .value_name = "GROUP",
               .help = "Impersonate this group",
               .kind = Kind::kRepeated},
              {.name = "certificate-authority",
               .value_name = "PATH",
               .help = "CA that signed the API server's certificate"},
              {.name = "insecure-skip-tls-verify",
               .help = "Do not check the API server's certificate",
               .kind = Kind::kSwitch},
              {.name = "request-timeout",
               .value_name = "DURATION",
               .help = "For each request, to Prometheus too; 0 for none",
               .fallback = "30s"},
          }));
  Append(parameters, InGroup("Prometheus", PrometheusParameters()));
  Append(parameters,
         InGroup("DaoCloud Enterprise",
                 {
                     {.name = "dce", .value_name = "HOST|URL", .help = "Read the GPU clusters of this DCE"},
                     {.name = "dce-token-file",
                      .value_name = "PATH",
                      .help = "By default $DCE_TOKEN, else the token of `dce auth login`"},
                     {.name = "dce-certificate-authority",
                      .value_name = "PATH",
                      .help = "CA that signed its certificate"},
                     {.name = "dce-insecure-skip-tls-verify",
                      .help = "Do not check its certificate",
                      .kind = Kind::kSwitch},
                 }));
  return parameters;
}

std::vector<Parameter> ProfilerParameters() {
  return InGroup("Continuous profiler",
                 {{.name = "pyroscope", .value_name = "URL", .help = "Read CPU profiles from this Pyroscope"},
                  {.name = "parca", .value_name = "URL", .help = "Read CPU profiles from this Parca"},
                  {.name = "profiler-token-file", .value_name = "PATH", .help = "File with a bearer token"},
                  {.name = "profiler-tenant", .value_name = "ID", .help = "Sent as X-Scope-OrgID"},
                  {.name = "profiler-header",
                   .value_name = "'NAME: VALUE'",
                   .help = "Another header to send",
                   .kind = Kind::kRepeated,
                   .secret = true},
                  {.name = "profiler-certificate-authority",
                   .value_name = "PATH",
                   .help = "CA that signed its certificate"},
                  {.name = "profiler-insecure-skip-tls-verify",
                   .help = "Do not check its certificate",
                   .kind = Kind::kSwitch}});
}

Result<SourceOptions> SourceOptionsFrom(const Values& values) {
  SourceOptions options{
      .demo = values.Given("demo"),
      .kube = {.kubeconfig = values.Text("kubeconfig"),
               .contexts = values.All("context"),
               .all_contexts = values.Given("all-contexts"),
               .server = values.Text("server"),
               .token = values.Text("token"),
               .as = values.Text("as"),
               .as_groups = values.All("as-group"),
               .certificate_authority = values.Text("certificate-authority"),
               .insecure_skip_tls_verify = values.Given("insecure-skip-tls-verify")},
      .dce = {values.Text("dce"), values.Text("dce-token-file"), values.Text("dce-certificate-authority"),
              values.Given("dce-insecure-skip-tls-verify")},
      .prometheus = PrometheusFrom(values),
      .profiler = {values.Text("pyroscope"), values.Text("parca"), values.Text("profiler-token-file"),
                   values.Text("profiler-tenant"), values.Text("profiler-certificate-authority"),
                   values.Given("profiler-insecure-skip-tls-verify"), values.All("profiler-header")},
      .only_clusters = values.All("cluster")};
  if (values.Given("pyroscope") && values.Given("parca")) {
    return BadInput("--pyroscope and --parca cannot be mixed", "Give one of them.");
  }
  ASSIGN_OR_RETURN(options.files, FilesFrom(values));
  ASSIGN_OR_RETURN(options.request_timeout, values.Parse("request-timeout", ParseTimeout));
  if (values.Given("at")) {
    ASSIGN_OR_RETURN(options.at, values.Parse("at", ParseTimeValue));
  }
  return options;
}

std::vector<Parameter> FilterParameters(const std::vector<std::string_view>& names) {
  std::vector<Parameter> filters = {
      {.name = "cluster", .value_name = "NAME", .help = "Only these clusters"},
      {.name = "node", .value_name = "NAME", .help = "Only these nodes"},
      {.name = "namespace",
       .value_name = "NAME",
       .help = "Only GPUs held in these namespaces",
       .letter = 'n'},
      {.name = "team", .value_name = "NAME", .help = "Only GPUs held by these teams"},
      {.name = "gpu-model",
       .value_name = "MODEL",
       .help = "Only these models, such as H100 or A100-SXM4-80GB"},
      {.name = "state", .value_name = "STATE", .help = "running, idle, free, error, unknown or unavailable"},
      {.name = "type", .value_name = "TYPE", .help = "FULL, MIG, TS, MPS, FRACTION or GRID"},
  };
  std::erase_if(filters, [&](const Parameter& filter) { return !Has(names, filter.name); });
  for (Parameter& filter : filters) {
    filter.kind = Kind::kList;
    filter.remote = true;
  }
  return InGroup("Filters", std::move(filters));
}

Parameter WindowParameter(const char* help, const char* fallback) {
  return {.name = "window", .value_name = "DURATION", .help = help, .fallback = fallback, .remote = true};
}

Result<Duration> WindowFrom(const Values& values) {
  ASSIGN_OR_RETURN(const Duration window, values.Parse("window", ParseDurationValue));
  if (window >= std::chrono::minutes(1) && window <= std::chrono::days(400)) return window;
  return BadInput("--window: it is out of range", "Give from 1m to 400d.");
}

std::vector<Parameter> IdleRuleParameters() {
  return InGroup("Idle rule",
                 {{.name = "idle-below",
                   .value_name = "PERCENT",
                   .help = "Activity below this is idle; by default as configured, else 10%",
                   .remote = true},
                  {.name = "idle-for",
                   .value_name = "DURATION",
                   .help = "For how long a holder may be idle; by default as configured, else 2h",
                   .remote = true}});
}

Result<Thresholds> IdleRuleFrom(const Values& values, Thresholds configured) {
  if (values.Given("idle-below")) {
    ASSIGN_OR_RETURN(configured.idle_below, values.Parse("idle-below", ParsePercent));
  }
  if (configured.idle_below <= 0 || configured.idle_below > 1) {
    return BadInput("--idle-below: it is out of range", "Give more than 0% and at most 100%.");
  }
  if (values.Given("idle-for")) {
    ASSIGN_OR_RETURN(configured.idle_for, values.Parse("idle-for", ParseDurationValue));
  }
  if (configured.idle_for < std::chrono::minutes(1) || configured.idle_for > std::chrono::days(13)) {
    return BadInput("--idle-for: it is out of range", "Give from 1m to 13d.");
  }
  return configured;
}

Result<Duration> HorizonFrom(const Values& values) {
  ASSIGN_OR_RETURN(const Duration horizon, values.Parse("horizon", ParseDurationValue));
  if (horizon >= std::chrono::minutes(1) && horizon <= std::chrono::days(30)) return horizon;
  return BadInput("--horizon: it is out of range", "Give from 1m to 30d.");
}

Parameter StrictParameter() {
  return {.name = "strict",
          .help = "Exit with 3 if anything could not be read or measured",
          .kind = Kind::kSwitch};
}

Result<GpuFilter> FilterFrom(const Values& values) {
  GpuFilter filter{.nodes = values.All("node"),
                   .namespaces = values.All("namespace"),
                   .teams = values.All("team"),
                   .models = values.All("gpu-model")};
  ASSIGN_OR_RETURN(filter.states, values.AllNamed<State>("state"));
  ASSIGN_OR_RETURN(filter.types, values.AllNamed<GpuType>("type"));
  return filter;
}

}  // namespace gpuplan
