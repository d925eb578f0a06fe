#include "sources/profilers/profiler.h"

#include "formats/metrics/promql.h"
#include "formats/profiles/builder.h"
#include "sources/files/file.h"

namespace gpuplan::cpu {
namespace {

Result<Endpoint> EndpointAt(const std::string& url, const ProfilerOptions& options, Duration timeout) {
  RETURN_IF_ERROR(CheckUrl(url));
  Connection connection{
      .url = url, .headers = options.headers, .timeout = timeout, .flag_prefix = "profiler-"};
  connection.insecure = options.insecure_skip_tls_verify;
  if (!options.tenant.empty()) connection.headers.push_back("X-Scope-OrgID: " + options.tenant);
  if (!options.certificate_authority.empty()) {
    ASSIGN_OR_RETURN(connection.ca_pem, ReadTextFile(options.certificate_authority));
  }
  return Endpoint(std::move(connection), [path = options.token_file]() -> Result<Credential> {
    if (path.empty()) return Credential();
    return ReadSecretFile(path).map([](std::string token) { return Credential{std::move(token)}; });
  });
}

Failure Refused(const HttpReply& reply) {
  return Unavailable(DescribeReply(reply),
                     "Give --profiler-token-file, --profiler-tenant or --profiler-header.");
}

}  // namespace

Result<std::unique_ptr<Profiler>> Profiler::Open(const ProfilerOptions& options, Duration timeout) {
  if (!options.NamesOne()) return nullptr;
  const bool is_parca = !options.parca.empty();
  ASSIGN_OR_RETURN(Endpoint endpoint,
                   InContext(is_parca ? "--parca" : "--pyroscope",
                             EndpointAt(is_parca ? options.parca : options.pyroscope, options, timeout)));
  return is_parca ? OpenParca(std::move(endpoint)) : OpenPyroscope(std::move(endpoint));
}

Status Profiler::CheckReply(const HttpReply& reply) const {
  if (reply.status == 401 || reply.status == 403) return Refused(reply);
  return reply.status == 200 ? Ok() : UnexpectedReply(reply, product_);
}

Result<JsonDocument> Profiler::Parse(const HttpReply& reply) const {
  RETURN_IF_ERROR(CheckReply(reply));
  return ParseJsonReply(reply, product_);
}

Labels Profiler::LabelsIn(JsonView pairs) {
  Labels labels;
  for (const JsonView pair : pairs.Elements()) labels.Add(pair["name"].String(), pair["value"].String());
  return labels;
}

Result<std::string> Profiler::SelectorFor(const std::vector<Condition>& conditions) const {
  std::vector<std::string> matchers;
  for (const Condition& condition : conditions) {
    const auto label = std::ranges::find(labels_, condition.part, &std::pair<OriginPart, std::string>::first);
    if (condition.values.empty() || (label == labels_.end() && condition.flag.empty())) continue;
    if (label == labels_.end()) {
      return Unavailable(fmt::format("its profiles have no label for --{}", condition.flag),
                         "Leave the flag out, or have the collector's relabelling add the label.");
    }
    std::vector<std::string> patterns(condition.values.size());
    std::ranges::transform(condition.values, patterns.begin(), promql::Literal);
    matchers.push_back(patterns.size() == 1 ? label->second + "=" + promql::Quote(condition.values.front())
                                            : promql::AnyOf(label->second, patterns));
  }
  return "{" + Join(matchers, ",") + "}";
}

Result<std::vector<CpuUse>> Profiler::Rank(const std::vector<Condition>& conditions, const Interval& window) {
  ASSIGN_OR_RETURN(const std::vector<std::string> names, InContext(Name(), LabelNames(window)));
  if (names.empty()) return {};
  labels_.clear();
  std::vector<std::string> by;
  CpuOrigin probe;
  for (const OriginPart part : {&CpuOrigin::workload, &CpuOrigin::ns, &CpuOrigin::pod, &CpuOrigin::container,
                                &CpuOrigin::node, &CpuOrigin::process}) {
    const auto name = std::ranges::find_if(names, [&](const std::string& each) {
      return OriginField(each, probe) == &(probe.*part) && !Contains(each, ".");
    });
    if (name != names.end()) labels_.emplace_back(part, by.emplace_back(*name));
  }
  // Parca's own scrapes name nothing but the job.
  if (by.empty() && Has(names, "job")) labels_.emplace_back(&CpuOrigin::workload, by.emplace_back("job"));
  ASSIGN_OR_RETURN(const std::string selector, InContext(Name(), SelectorFor(conditions)));
  ASSIGN_OR_RETURN(const std::vector<Total> totals, InContext(Name(), Totals(selector, by, window)));
  std::vector<CpuUse> uses;
  for (const Total& total : totals) {
    if (total.nanoseconds <= 0) continue;
    CpuUse& use = uses.emplace_back(CpuUse{.cores = total.nanoseconds / 1e9 / ToSeconds(window.Length())});
    for (const auto& [part, label] : labels_) use.origin.*part = total.labels[label];
  }
  return uses;
}

Result<Profile> Profiler::Fetch(const std::vector<Condition>& conditions, const Interval& window,
                                Symbols& symbols, Notes& notes) {
  ASSIGN_OR_RETURN(const std::string selector, InContext(Name(), SelectorFor(conditions)));
  ASSIGN_OR_RETURN(const std::string bytes, InContext(Name(), Merged(selector, window)));
  if (bytes.empty()) return Profile{Name()};
  StringSource source(bytes);
  ASSIGN_OR_RETURN(Profile profile, ReadProfile(source, {Name()}, symbols, notes));
  // A merge keeps the types of its parts, and adds their durations up or leaves them out.
  if (!profile.sample_type.starts_with("cpu/")) profile.samples.reset();
  profile.quantity = Quantity::kCpu;
  profile.is_on_cpu = true;
  profile.seconds_per_value = 1e-9;
  profile.window_seconds = ToSeconds(window.Length());
  return profile;
}

Result<std::string> FetchPprof(const std::string& url, Duration duration, const ProfilerOptions& options,
                               Duration timeout) {
  const size_t mark = url.find('?');
  std::string query = mark == std::string::npos ? "" : url.substr(mark + 1);
  std::string base = url.substr(0, mark);
  while (base.ends_with('/')) base.pop_back();
  if (base.find('/', base.find("//") + 2) == std::string::npos) base += "/debug/pprof";
  if (base.ends_with("/pprof")) base += "/profile";
  for (std::string_view pair : Split(query, '&')) {
    if (ConsumePrefix(pair, "seconds=")) duration = ParseDuration(std::string(pair) + "s").value_or(duration);
  }
  if (base.ends_with("/profile") && !Contains(query, "seconds=")) {
    query += fmt::format("{}seconds={}", query.empty() ? "" : "&",
                         std::chrono::ceil<std::chrono::seconds>(duration).count());
  }
  ASSIGN_OR_RETURN(Endpoint endpoint,
                   EndpointAt(base, options, timeout > Duration::zero() ? timeout + duration : timeout));
  ASSIGN_OR_RETURN(HttpReply reply, endpoint.Send({query.empty() ? "" : "?" + query}));
  if (reply.status == 401 || reply.status == 403) return Refused(reply);
  if (reply.status == 500 && Contains(reply.body, "Could not enable CPU profiling")) {
    return Unavailable("the program is already being profiled", "Wait for that to end, and try again.");
  }
  if (reply.status != 200) return UnexpectedReply(reply, "a program's /debug/pprof");
  return std::move(reply.body);
}

}  // namespace gpuplan::cpu
